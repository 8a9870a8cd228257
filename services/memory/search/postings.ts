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

/** The sorted postings of the slots from `firstSlot` up to the next segment's. */
interface Segment {
  firstSlot: number;
  postings: Float64Array;
}

function joined(older: Segment, newer: Segment): Segment {
  const postings = new Float64Array(older.postings.length + newer.postings.length);
  postings.set(older.postings);
  postings.set(newer.postings, older.postings.length);
  return { firstSlot: older.firstSlot, postings };
}

/** Only segments of like size are joined, so a posting is sorted only a few times. */
function mayJoin({ postings: { length: older } }: Segment, { postings: { length: newer } }: Segment): boolean {
  return older <= newer * 2 && older + newer <= SEGMENT_POSTINGS;
}

function without(postings: Float64Array, slots: Set<number>): Float64Array {
  let kept = 0;
  for (let at = 0; at < postings.length; at++) {
    const posting = postings[at] as number;
    if (!slots.has((posting >>> 2) % SLOTS)) postings[kept++] = posting;
  }
  return postings.slice(0, kept);
}

/** 8 bytes a posting, whatever the vocabulary. */
export class Postings {
  readonly #segments: Segment[] = [];

  get bytes(): number {
    return this.#segments.reduce((sum, { postings }) => sum + postings.byteLength, 0);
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
    let segment: Segment = { firstSlot, postings: Float64Array.from(postings) };
    for (let last = this.#segments.at(-1); last && mayJoin(last, segment); last = this.#segments.at(-1)) {
      segment = joined(last, segment);
      this.#segments.pop();
    }
    segment.postings.sort();
    this.#segments.push(segment);
  }

  remove(slots: Set<number>): void {
    const touched = new Set([...slots].map((slot) => this.#segments.findLast(({ firstSlot }) => firstSlot <= slot)));
    for (const segment of touched) if (segment) segment.postings = without(segment.postings, slots);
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
    return this.#segments.map(({ postings }) =>
      postings.subarray(firstAtLeast(postings, term * PER_TERM), firstAtLeast(postings, (term + 1) * PER_TERM)),
    );
  }
}
