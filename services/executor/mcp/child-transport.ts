import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import { Fault, notSent, tooLarge } from '../fault.ts';
import { type Exchanges, MESSAGE_BYTES } from './exchanges.ts';
import { splitLines } from './lines.ts';
import { endGroup, startGroup } from './process-group.ts';
import type { LocalServer } from './target.ts';

const STDERR_LENGTH = 64 * 1024;
/** A response's id comes either before its result or after it. */
const ID_AT_AN_END =
  /^\{\s*(?:"jsonrpc":\s*"2\.0",\s*)?"id":\s*(\d+)|"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\s*\}\s*$/;

/** MCP over a program's standard streams. The SDK's own transport rounds numbers and leaves grandchildren running. */
export class ChildTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  /** Why the program is gone, once it is. */
  fault?: Fault;

  readonly #server: LocalServer;
  readonly #exchanges: Exchanges;
  readonly #child: Promise<ChildProcessWithoutNullStreams>;
  #writes: Promise<unknown> = Promise.resolve();
  #closing?: Promise<void>;
  /** Kept only until the program first answers. What it logs later may be about somebody else's call. */
  #startupErrors?: string = '';

  constructor(server: LocalServer, exchanges: Exchanges) {
    this.#server = server;
    this.#exchanges = exchanges;
    this.#child = startGroup(server);
  }

  async start(): Promise<void> {
    const child = await this.#child;
    child.stdout.on(
      'data',
      splitLines(
        MESSAGE_BYTES,
        (line) => this.#receive(line),
        (ends) => this.#drop(ends),
      ),
    );
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (this.#startupErrors === undefined) return;
      // All or nothing, because a cut could fall inside a secret.
      this.#startupErrors = this.#startupErrors.length < STDERR_LENGTH ? this.#startupErrors + text : undefined;
    });
    child.once('close', (code, signal) => {
      const ended = `The command ${this.#server.command[0]} ended with ${signal ?? `exit code ${code}`}.`;
      this.fault = new Fault('connection_lost', ended, this.#startupErrors?.trim());
      this.onclose?.();
    });
  }

  /** Writes take turns, so that a call held up by a full pipe is still unsent when its deadline is checked. */
  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const exchange = this.#exchanges.sent(message, options);
    const written = this.#writes.then(async () => {
      const { stdin } = await this.#child;
      const line = `${JSON.stringify(message)}\n`;
      if (exchange && !stdin.writable) throw notSent(`The command ${this.#server.command[0]} has ended.`);
      exchange?.call.sending();
      await new Promise((resolve) => stdin.write(line, resolve));
    });
    this.#writes = written.catch(() => {});
    return written;
  }

  close(): Promise<void> {
    this.#closing ??= this.#child.then(endGroup, () => {});
    return this.#closing;
  }

  /** Programs print banners and logs among their messages. */
  #receive(line: string): void {
    const message = this.#exchanges.received(line);
    if (message?.jsonrpc !== '2.0') return;
    this.#startupErrors = undefined;
    try {
      this.onmessage?.(message);
    } catch {
      // The client overflows its stack in describing a deeply nested message that it does not expect.
    }
  }

  /** Only the call that asked for too much fails. The program and its other calls carry on. */
  #drop(ends: string): void {
    const match = ID_AT_AN_END.exec(ends);
    if (match) this.#exchanges.withId(Number(match[1] ?? match[2]))?.end(tooLarge());
  }
}
