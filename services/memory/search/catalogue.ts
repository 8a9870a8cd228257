// What a replica keeps of one shelf in order to search it: hashes, times and labels, and no text.
import { Sketches } from '../vectors/sketches.ts';
import { Postings, TERM_BYTES } from './postings.ts';

/** Roughly what an entry takes on the heap. */
const ENTRY_BYTES = 400;

/** The parts of a row that can change. */
export interface Change {
  seq: number;
  /** When it was superseded or expires, whichever is first. */
  until: number | null;
  space: number;
  sketch: Buffer | null;
}

interface Facts {
  seq: number;
  at: number;
  recordedAt: number;
  untrusted: boolean;
  private: boolean;
  confidence: number;
  thread: number | null;
  subject: number | null;
  speaker: number | null;
  traits: number;
}

export type IndexRow = Facts & Change & { terms: Buffer };

export interface Entry extends Facts {
  slot: number;
  until: number;
  space: number;
  /** Its neighbours in its thread. */
  previous: Entry | undefined;
  next: Entry | undefined;
}

export class Catalogue {
  /** By slot, in the order stored. A removed memory leaves its slot empty. */
  readonly entries: (Entry | undefined)[] = [];
  /** By slot, how many terms each has. */
  readonly lengths: number[] = [];
  readonly postings = new Postings();
  readonly sketches = new Sketches();
  /** It has every change up to this revision of the shelf, and every row up to this place. */
  revision = 0;
  lastSeq = 0;
  readonly #bySeq = new Map<number, Entry>();
  readonly #lastInThread = new Map<number, Entry>();
  /** How many memories have their vector in each space: those that are not private, and those that are. */
  readonly #inSpace = [new Map<number, number>(), new Map<number, number>()] as const;
  #totalLength = 0;

  get size(): number {
    return this.#bySeq.size;
  }

  get meanLength(): number {
    return this.#totalLength / this.size;
  }

  get bytes(): number {
    return this.entries.length * ENTRY_BYTES + this.postings.bytes + this.sketches.bytes;
  }

  at(seq: number): Entry | undefined {
    return this.#bySeq.get(seq);
  }

  /** Whether any memory that may be embedded has no vector in this space. */
  lacks(space: number, withPrivate: boolean): boolean {
    const tallies = this.#inSpace.slice(0, withPrivate ? 2 : 1);
    return tallies.some((tally) => [...tally].some(([other, count]) => other !== space && count > 0));
  }

  /** Rows past `lastSeq`, in order. */
  add(rows: IndexRow[]): void {
    this.postings.add(
      this.entries.length,
      rows.map(({ terms }) => terms),
    );
    for (const row of rows) {
      const { seq, at, recordedAt, untrusted, confidence, thread, subject, speaker, traits } = row;
      const previous = thread === null ? undefined : this.#lastInThread.get(thread);
      // biome-ignore format: every entry is made here, in one shape, which keeps scans of them fast
      const entry: Entry = {
        seq, at, recordedAt, untrusted, private: row.private, confidence, thread, subject, speaker, traits,
        slot: this.entries.length, until: Number.POSITIVE_INFINITY, space: 0, previous, next: undefined,
      };
      if (previous) previous.next = entry;
      if (thread !== null) this.#lastInThread.set(thread, entry);
      this.entries.push(entry);
      this.lengths.push(row.terms.length / TERM_BYTES);
      this.#totalLength += row.terms.length / TERM_BYTES;
      this.#bySeq.set(seq, entry);
      this.#tally(entry, 1);
      this.change(row);
      this.lastSeq = seq;
    }
  }

  change({ seq, until, space, sketch }: Change): void {
    const entry = this.at(seq);
    if (!entry) return;
    this.#tally(entry, -1);
    entry.until = until ?? Number.POSITIVE_INFINITY;
    entry.space = space;
    this.#tally(entry, 1);
    if (sketch) this.sketches.set(entry.slot, sketch);
  }

  remove(seqs: number[]): void {
    const slots = new Set<number>();
    for (const seq of seqs) {
      const entry = this.at(seq);
      if (!entry) continue;
      const { slot, thread, previous, next } = entry;
      if (previous) previous.next = next;
      if (next) next.previous = previous;
      else if (thread !== null && previous) this.#lastInThread.set(thread, previous);
      else if (thread !== null) this.#lastInThread.delete(thread);
      this.entries[slot] = undefined;
      this.#bySeq.delete(seq);
      this.#totalLength -= this.lengths[slot] as number;
      this.#tally(entry, -1);
      this.sketches.clear(slot);
      slots.add(slot);
    }
    if (slots.size > 0) this.postings.remove(slots);
  }

  #tally({ space, private: isPrivate }: Entry, by: number): void {
    const tally = this.#inSpace[isPrivate ? 1 : 0];
    tally.set(space, (tally.get(space) ?? 0) + by);
  }
}
