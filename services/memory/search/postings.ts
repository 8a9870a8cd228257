// The keyword index: which memories have which terms. A term is a keyed hash, here and in the database.
import type { Shelf } from '../shelf/shelves.ts';

export const TERM_BYTES = 4;
/** A posting is one exact double: 31 bits of term, 20 of slot and 2 of count. So sorting postings groups them by term. */
const TERMS = 2 ** 31;
export const SLOTS = 2 ** 20;
const COUNTS = 4;
const PER_TERM = SLOTS * COUNTS;
/** Past this a segment takes no more, so that no one sort holds up the process for long. */
const SEGMENT_POSTINGS = 2 ** 18;

export function termOf(shelf: Shelf, term: string): number {
  return shelf.hash('term', term) % TERMS;
}

/** As a memory's row keeps them: sorted, so that the order of its words is lost. */
export function packTerms(terms: number[]): Buffer {
  const sorted = Uint32Array.from(terms).sort();
  const kept = sorted.filter((term, at) => term !== sorted[at - COUNTS]);
  const packed = Buffer.allocUnsafe(kept.length * TERM_BYTES);
  for (const [at, term] of kept.entries()) packed.writeUInt32BE(term, at * TERM_BYTES);
  return packed;
}

function firstAtLeast(segment: Float64Array, posting: number): number {
  let [low, high] = [0, segment.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((segment[middle] as number) < posting) low = middle + 1;
    else high = middle;
  }
  return low;
}

function joined(older: Float64Array, newer: Float64Array): Float64Array {
  const both = new Float64Array(older.length + newer.length);
  both.set(older);
  both.set(newer, older.length);
  return both;
}

/** Sorted segments of 8 bytes a posting, whatever the vocabulary. */
export class Postings {
  #segments: Float64Array[] = [];

  get bytes(): number {
    return this.#segments.reduce((sum, { byteLength }) => sum + byteLength, 0);
  }

  /** The packed terms of the memories in the slots from `firstSlot` on. */
  add(firstSlot: number, memories: Buffer[]): void {
    const postings: number[] = [];
    for (const [nth, packed] of memories.entries()) {
      let previous = -1;
      for (let at = 0; at < packed.length; at += TERM_BYTES) {
        const term = packed.readUInt32BE(at);
        postings.push(
          term === previous ? (postings.pop() as number) + 1 : term * PER_TERM + (firstSlot + nth) * COUNTS,
        );
        previous = term;
      }
    }
    let segment: Float64Array = Float64Array.from(postings);
    const joins = (last?: Float64Array): boolean =>
      last !== undefined && last.length <= segment.length * 2 && last.length + segment.length <= SEGMENT_POSTINGS;
    while (joins(this.#segments.at(-1))) segment = joined(this.#segments.pop() as Float64Array, segment);
    this.#segments.push(segment.sort());
  }

  remove(slots: Set<number>): void {
    const gone = new Uint8Array(SLOTS);
    for (const slot of slots) gone[slot] = 1;
    this.#segments = this.#segments.map((segment) => {
      let kept = 0;
      for (const posting of segment) {
        if (!gone[(posting - Math.floor(posting / PER_TERM) * PER_TERM) >>> 2]) segment[kept++] = posting;
      }
      return kept === segment.length ? segment : segment.slice(0, kept);
    });
  }

  /** How many memories have the term. */
  frequencyOf(term: number): number {
    return this.#of(term).reduce((sum, { length }) => sum + length, 0);
  }

  /** Visits each memory that has the term, with how often it has it. */
  scan(term: number, visit: (slot: number, count: number) => void): void {
    const base = term * PER_TERM;
    for (const postings of this.#of(term)) {
      for (let at = 0; at < postings.length; at++) {
        const rest = (postings[at] as number) - base;
        visit(rest >>> 2, (rest & 3) + 1);
      }
    }
  }

  #of(term: number): Float64Array[] {
    return this.#segments.map((segment) =>
      segment.subarray(firstAtLeast(segment, term * PER_TERM), firstAtLeast(segment, (term + 1) * PER_TERM)),
    );
  }
}
