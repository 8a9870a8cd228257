import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { limits } from '#contracts/limits';
import { connectionFault, Fault, tooLarge } from '../fault.ts';
import type { Answer, Call, Verdict } from '../kind.ts';
import { bodyOf } from './body.ts';
import { verdictOn } from './status.ts';

const UNWANTED = new Fault('aborted', 'The answer is no longer wanted.');

/** Follows one request through undici, from the moment before it is written to the last byte of its answer. */
export class ResponseReader implements Dispatcher.DispatchHandler {
  readonly #call: Call;
  readonly #resolve: (answer: Answer) => void;
  readonly #reject: (fault: Fault) => void;
  readonly #chunks: Buffer[] = [];
  #bytes = 0;
  #status = 0;
  #contentType = '';
  #verdict: Verdict = { state: 'UNKNOWN' };

  constructor(call: Call, resolve: (answer: Answer) => void, reject: (fault: Fault) => void) {
    this.#call = call;
    this.#resolve = resolve;
    this.#reject = reject;
  }

  /** undici calls this on an open connection, and writes the request in the same tick unless it throws. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#call.sending();
    this.#call.onCutShort = () => controller.abort(UNWANTED);
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.#status = status;
    this.#contentType = `${headers['content-type'] ?? ''}`;
    this.#verdict = verdictOn(status);
    this.#call.heard({ state: this.#verdict.state, result: `{"status":${status}}` });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.#bytes += chunk.length;
    if (this.#bytes > limits.resultBytes) controller.abort(tooLarge());
    else this.#chunks.push(chunk);
  }

  onResponseEnd(): void {
    const bytes = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    const { json, form } = bodyOf(bytes, this.#contentType);
    this.#resolve({
      state: this.#verdict.state,
      error: this.#verdict.error,
      result: `{"status":${this.#status},"body":${json}${form === 'binary' ? ',"encoding":"base64"' : ''}}`,
      quotesUpstream: form !== 'empty',
      data: form === 'json' ? () => ({ json, alone: true }) : undefined,
    });
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.#reject(connectionFault(error));
  }
}
