// What a run has learnt, by key: from the workers that had it before, and from this one.
import { type Called, Entry, type History, STEERING, workLimits } from '#contracts/cognition';
import { parse } from '#contracts/validate';
import { RunFailure } from '../work.ts';
import type { Line } from './line.ts';

export class Journal {
  readonly #line: Line;
  /** As JSON text, so that the first reader of a value gets just what a later one would. */
  readonly #values = new Map<string, string>();
  /** Every effect that the run has, with its outcome until that has been read once. */
  readonly #effects = new Map<string, Called | undefined>();
  /** The keys and effects of earlier workers that this one has yet to come to. */
  readonly #ahead = new Set<string>();
  /** How many of people's messages it holds. */
  heard = 0;

  constructor(line: Line, { entries, effects }: History) {
    this.#line = line;
    line.resumeAt(entries.length);
    for (const entry of entries) this.#keep(entry, JSON.stringify(entry.value));
    for (const { id, called } of effects) this.#effects.set(id, called);
    for (const name of [...this.#values.keys(), ...this.#effects.keys()]) this.#ahead.add(name);
  }

  /** While it is, nothing new may be learnt: an earlier worker went on without it. */
  get isReplaying(): boolean {
    return this.#ahead.size > 0;
  }

  find<Value>(key: string): { value: Value } | undefined {
    this.#line.signal.throwIfAborted();
    this.#ahead.delete(key);
    const text = this.#values.get(key);
    return text === undefined ? undefined : { value: JSON.parse(text) };
  }

  /** Returns the key's value, which is this one unless it already had another. */
  add<Value>(key: string, kind: string, value: Value, figures?: Entry['figures']): Value {
    const known = this.find<Value>(key);
    if (known) return known.value;
    const text = JSON.stringify(value ?? null);
    if (text.length > workLimits.entryBytes) {
      throw new RunFailure(`A journal entry (${kind}) is over the limit of ${workLimits.entryBytes} bytes.`);
    }
    const entry = parse(Entry, { key, kind, value: JSON.parse(text), figures });
    this.#line.add(entry);
    this.#keep(entry, text);
    return JSON.parse(text);
  }

  /** Whether the effect has been proposed, and its outcome if that is at hand. Results are not kept once read. */
  takeEffect(id: string): { called?: Called } | undefined {
    this.#ahead.delete(id);
    if (!this.#effects.has(id)) {
      // This is further than any worker has come, even if a new version of its code left something out on the way.
      this.#ahead.clear();
      return undefined;
    }
    const called = this.#effects.get(id);
    this.#effects.set(id, undefined);
    return { called };
  }

  /** The mode has come to an effect whose answer is in an entry. */
  pass(id: string): void {
    this.#ahead.delete(id);
  }

  addEffect(id: string): void {
    this.#effects.set(id, undefined);
  }

  #keep({ key, kind, value }: Entry, text: string): void {
    this.#values.set(key, text);
    if (kind === STEERING && Array.isArray(value)) this.heard += value.length;
  }
}
