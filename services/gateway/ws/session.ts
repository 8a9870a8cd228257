import type { WebSocket } from 'ws';
import { stringify } from '#contracts/json';
import { type OperationId, operations } from '#contracts/operations';
import { Problem } from '#contracts/problems';
import { closeCodes, socketLimits } from '#contracts/socket';
import { problemOf } from '../http/errors.ts';
import { draining } from '../http/server.ts';
import { Bearer } from './bearer.ts';
import { Line } from './line.ts';
import { type Call, errorOf, METHOD_NOT_FOUND, type Refusal, readMessage } from './messages.ts';
import { Methods } from './methods.ts';
import type { Needs } from './serve.ts';

type Outcome = { result: unknown } | Pick<Refusal, 'error'>;

const TOO_MUCH = 'The call was made, but the answers to this batch are too large to send together.';

/** One socket: its calls are answered as they end, in any order. */
export class Session {
  readonly bearer: Bearer;
  readonly #needs: Needs;
  readonly #line: Line;
  readonly #methods: Methods;
  readonly #answering = new Set<Promise<void>>();
  #calls = 0;
  #bytes = 0;

  constructor(needs: Needs, socket: WebSocket) {
    this.#needs = needs;
    this.#line = new Line(socket);
    this.bearer = new Bearer(needs, this.#line);
    this.#methods = new Methods(needs, this.#line, this.bearer);
    socket.on('message', (data, isBinary) => {
      if (this.#line.closed.aborted) return;
      if (isBinary) return this.#line.close(closeCodes.binary, 'Send JSON-RPC as text.');
      const answering = this.#answer(data.toString()).catch((error: unknown) => {
        problemOf(error, needs.log, 'a socket');
        socket.terminate();
      });
      this.#answering.add(answering);
      void answering.then(() => this.#answering.delete(answering));
    });
  }

  /** Says so, answers the calls that it has taken, and closes. */
  async drain(): Promise<void> {
    void this.#line.notify('draining', {});
    await Promise.all(this.#answering);
    this.#line.close(closeCodes.draining, 'This gateway is stopping. Connect again.');
  }

  async #answer(text: string): Promise<void> {
    const message = readMessage(text);
    const calls = [message].flat();
    let tell = (): void => {};
    const answered = new Promise<void>((resolve) => {
      tell = resolve;
    });
    let answerBytes = 0;
    let wasTurnedAway = false;

    const answers = await Promise.all(
      calls.map(async (call) => {
        const outcome = 'error' in call ? { error: call.error } : await this.#make(call, answered);
        wasTurnedAway ||= 'error' in outcome && outcome.error.code === 401;
        if (call.id === undefined) return [];
        const answer = stringify({ jsonrpc: '2.0', id: call.id, ...outcome });
        if (answerBytes + answer.length > socketLimits.batchAnswerBytes && answerBytes > 0) {
          return stringify({ jsonrpc: '2.0', id: call.id, error: errorOf(new Problem('too_large', TOO_MUCH)) });
        }
        answerBytes += answer.length;
        return answer;
      }),
    );
    const said = answers.flat();
    const sent = said.length > 0 && this.#line.send(Array.isArray(message) ? `[${said.join()}]` : said.join());
    tell();
    await sent;
    if (wasTurnedAway) await this.bearer.confirm();
  }

  async #make(call: Call, answered: Promise<void>): Promise<Outcome> {
    const method = this.#methods.find(call.method);
    if (method instanceof Problem) return { error: errorOf(method, METHOD_NOT_FOUND) };
    this.#calls += 1;
    this.#bytes += call.bytes;
    try {
      if (this.#needs.stopping.aborted) throw draining();
      if (!this.#hasRoomFor(call)) {
        throw new Problem('overloaded', 'Too many calls are in flight on this socket.', { retryAfterSeconds: 1 });
      }
      return { result: await method(call, answered) };
    } catch (error) {
      return { error: errorOf(problemOf(error, this.#needs.log, call.method)) };
    } finally {
      this.#calls -= 1;
      this.#bytes -= call.bytes;
    }
  }

  /** A socket that is full of waiting calls can still cancel them, and renew its token. */
  #hasRoomFor({ method }: Call): boolean {
    const isUrgent = method === 'authenticate' || operations[method as OperationId]?.action === 'cancel';
    const share = isUrgent ? 2 : 1;
    return this.#calls <= share * socketLimits.callsInFlight && this.#bytes <= share * socketLimits.bytesInFlight;
  }
}
