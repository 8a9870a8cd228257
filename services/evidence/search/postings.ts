// For each term and each block that has it, a posting says which of the block's events do. A search intersects
// postings, so its cost depends on the number of blocks and not on how common its values are, alone or together.
import { hash } from 'node:crypto';
import { type Facet, findTerms, type Searchable, type Term } from '#contracts/proof/filter';
import type { Database } from '#infra/database/database';
import { BLOCK_EVENTS } from '../blocks.ts';
import type { Stretch } from './intake.ts';

/** A posting of this length is a bitmap. A shorter one lists its places, in two bytes each. */
const BITMAP_BYTES = BLOCK_EVENTS / 8;
/** Most pages are filled from the first few blocks, so each read takes more of them than the last. */
const FIRST_BLOCKS = 8;
const MOST_BLOCKS = 1024;

const READ = `
  select block, places from unnest($1::bytea[]) as wanted (term),
    lateral (select block, places from evidence.postings where term = wanted.term and block >= $2 and block < $3 offset 0) as found`;

/** Of one size whatever the value, and long enough that nobody can make two values share one. */
function keyOf(...[facet, value]: Term): Buffer {
  return hash('sha256', `${facet} ${value}`, 'buffer').subarray(0, 20);
}

function encode(places: number[]): Buffer {
  const bytes = Buffer.alloc(Math.min(2 * places.length, BITMAP_BYTES));
  if (bytes.length < BITMAP_BYTES) for (const [at, place] of places.entries()) bytes.writeUInt16BE(place, 2 * at);
  else for (const place of places) bytes[place >> 3] = (bytes[place >> 3] as number) | (1 << (place & 7));
  return bytes;
}

function bitmapOf(posting: Buffer): Uint8Array {
  if (posting.length === BITMAP_BYTES) return posting;
  const bitmap = new Uint8Array(BITMAP_BYTES);
  for (let at = 0; at < posting.length; at += 2) {
    const place = posting.readUInt16BE(at);
    bitmap[place >> 3] = (bitmap[place >> 3] as number) | (1 << (place & 7));
  }
  return bitmap;
}

function placesInAll(postings: Buffer[]): number[] {
  const bitmaps = postings.map(bitmapOf);
  const places: number[] = [];
  for (let at = 0; at < BITMAP_BYTES; at++) {
    const byte = bitmaps.reduce((shared, bitmap) => shared & (bitmap[at] as number), 0xff);
    for (let bit = 0; byte >> bit; bit++) if ((byte >> bit) & 1) places.push(8 * at + bit);
  }
  return places;
}

/** The postings of one whole block. */
export function postingsOf(events: Searchable[]): [term: Buffer, places: Buffer][] {
  const facets = new Map<Facet, Map<string, number[]>>();
  let place = 0;
  const post = (facet: Facet, value: string): void => {
    const values = facets.get(facet) ?? facets.set(facet, new Map()).get(facet);
    const places = values?.get(value);
    if (places) places.push(place);
    else values?.set(value, [place]);
  };
  for (; place < events.length; place++) findTerms(events[place] as Searchable, post);
  return [...facets].flatMap(([facet, values]) =>
    [...values].map(([value, places]): [Buffer, Buffer] => [keyOf(facet, value), encode(places)]),
  );
}

/** The positions of the events that have every term, in a stretch that is indexed. */
export async function lookUp(db: Database, tenant: string, terms: Term[], stretch: Stretch): Promise<number[]> {
  const { start, end, limit, newestFirst } = stretch;
  const keys = terms.map((term) => keyOf(...term));
  const found: number[] = [];
  let [low, high] = [Math.floor(start / BLOCK_EVENTS), Math.ceil(end / BLOCK_EVENTS)];

  for (let blocks = FIRST_BLOCKS; low < high; blocks = Math.min(4 * blocks, MOST_BLOCKS)) {
    const window = newestFirst ? [Math.max(low, high - blocks), high] : [low, Math.min(high, low + blocks)];
    const byBlock = new Map<number, Buffer[]>();
    for (const row of await db.query<{ block: number; places: Buffer }>(tenant, READ, [keys, ...window])) {
      byBlock.set(row.block, [...(byBlock.get(row.block) ?? []), row.places]);
    }
    for (const [block, postings] of [...byBlock].sort(([a], [b]) => (newestFirst ? b - a : a - b))) {
      if (postings.length < terms.length) continue;
      const seqs = placesInAll(postings).map((place) => block * BLOCK_EVENTS + place);
      found.push(...(newestFirst ? seqs.reverse() : seqs).filter((seq) => seq >= start && seq < end));
      if (found.length >= limit) return found.slice(0, limit);
    }
    if (newestFirst) high -= blocks;
    else low += blocks;
  }
  return found;
}
