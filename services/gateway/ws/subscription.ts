// An operation that REST serves as server-sent events, relayed as notifications.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Line } from './line.ts';

/** Starts the stream under the socket's current token, after a cursor if one is given. */
export type Opener = (signal: AbortSignal, after?: number) => Promise<AsyncIterable<string>>;

export class Subscription {
  readonly #id: number;
  readonly #line: Line;
  readonly #open: Opener;
  #reading = new AbortController();
  #stream: Promise<AsyncIterable<string>>;
  #cursor: number | undefined;
  #isOver = false;

  constructor(id: number, line: Line, open: Opener) {
    this.#id = id;
    this.#line = line;
    this.#open = open;
    this.#stream = open(this.#reading.signal);
  }

  /** Rejects if the operation was refused. */
  async opened(): Promise<void> {
    await this.#stream;
  }

  /** Carries on from its cursor, with what a new token may see. */
  reopen(): void {
    this.#reading.abort();
    this.#reading = new AbortController();
    this.#stream = this.#open(this.#reading.signal, this.#cursor);
    // `relay` comes to it in its own time.
    this.#stream.catch(() => {});
  }

  stop(): void {
    this.#isOver = true;
    this.#reading.abort();
  }

  /** Until the stream ends or is stopped. It reads no faster than the socket sends. */
  async relay(beforeEach: () => Promise<unknown>): Promise<void> {
    while (!this.#isOver) {
      const { signal } = this.#reading;
      await this.#pass(signal, beforeEach).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      if (!signal.aborted) return;
    }
  }

  async #pass(signal: AbortSignal, beforeEach: () => Promise<unknown>): Promise<void> {
    const arrived: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => arrived.push(message) });
    for await (const text of await this.#stream) {
      await beforeEach();
      if (signal.aborted) return;
      parser.feed(text);
      const sent = arrived.splice(0).map(({ id, data }) => {
        const cursor = id === undefined ? undefined : Number(id);
        this.#cursor = cursor ?? this.#cursor;
        return this.#line.notify('event', { subscription: this.#id, cursor, data: JSON.parse(data) });
      });
      await Promise.all(sent);
    }
  }
}
