// One run's line to the gateway. Journal entries wait here, and go with whatever is sent next.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallName, ReplyOf, RequestOf } from '#contracts/bus';
import { type Awaited, type Entry, type Lease, type LiveText, type Unwritten, workLimits } from '#contracts/cognition';
import { Problem } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';

/** A gateway that has said nothing for this long is taken to have died. */
export const SILENCE_MS = 5 * workLimits.beatMs;
const RETRY_MS = 200;

type Journalling = { [Name in CallName]: RequestOf<Name> extends { unwritten: Unwritten } ? Name : never }[CallName];

/** The gateway could not take the request now. Whether an earlier try had its effect is not known. */
function isOutage({ code, extensions }: Problem): boolean {
  return code === 'unavailable' || code === 'overloaded' || (code === 'policy_unavailable' && !extensions.control);
}

export class Line {
  readonly lease: Lease;
  readonly #bus: Bus;
  readonly #ended = new AbortController();
  readonly signal = this.#ended.signal;
  #unwritten: Unwritten = { from: 0, entries: [] };
  /** How many messages people had sent the run, when the gateway last said. */
  messages: number;

  constructor(bus: Bus, lease: Lease) {
    this.#bus = bus;
    this.lease = lease;
    this.messages = lease.messages;
    setMaxListeners(0, this.signal);
  }

  /** The journal already has this many entries. */
  resumeAt(from: number): void {
    this.#unwritten = { from, entries: [] };
  }

  add(entry: Entry): void {
    this.signal.throwIfAborted();
    this.#unwritten.entries.push(entry);
  }

  /** Every request is safe to repeat, so outages are waited out for as long as the run is this worker's. */
  async ask<Name extends CallName>(name: Name, request: Omit<RequestOf<Name>, 'token'>): Promise<ReplyOf<Name>> {
    const { signal } = this;
    const onProgress = ({ text }: { text?: LiveText }): void => text && this.announce(text);
    const options = { timeoutMs: SILENCE_MS, beats: true, signal, onProgress: onProgress as never };
    for (let tries = 1; ; tries++) {
      try {
        return await this.#bus.call(name, { ...request, token: this.lease.token } as RequestOf<Name>, options);
      } catch (error) {
        if (error instanceof Problem && (error.code === 'run_closed' || error.code === 'unauthenticated')) this.drop();
        signal.throwIfAborted();
        if (!(error instanceof Problem && isOutage(error))) throw error;
      }
      await this.sleep(RETRY_MS * Math.min(tries, 10) * (0.5 + Math.random()));
    }
  }

  /** As `ask`, with the entries that the journal may lack. They are durable before the request has any effect. */
  async send<Name extends Journalling>(
    name: Name,
    request: Omit<RequestOf<Name>, 'token' | 'unwritten'>,
  ): Promise<ReplyOf<Name>> {
    const { from, entries } = this.#unwritten;
    const written = from + entries.length;
    const reply = await this.ask(name, { ...request, unwritten: { from, entries: [...entries] } } as never);
    const now = this.#unwritten;
    if (written > now.from) this.#unwritten = { from: written, entries: now.entries.slice(written - now.from) };
    this.messages = Math.max(this.messages, (reply as { messages?: number }).messages ?? 0);
    return reply;
  }

  async sleep(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  announce(text?: LiveText): void {
    const { tenant, runId } = this.lease.assignment;
    this.#bus.notify('gateway.announce', { tenant, runId, text });
  }

  /** Stops all work on the run. Its lease is no longer renewed. */
  drop(): void {
    if (!this.signal.aborted) this.#ended.abort(new Error("The run is over, or is no longer this worker's."));
  }

  /** If the gateway does not hear this, the lease lapses, which comes to the same. */
  async release(awaited?: Awaited): Promise<void> {
    if (this.signal.aborted) return;
    this.drop();
    const request = { token: this.lease.token, unwritten: this.#unwritten, awaited };
    await this.#bus.call('gateway.release', request, { timeoutMs: SILENCE_MS }).catch(() => {});
  }
}
