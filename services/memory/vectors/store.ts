// What the service asks of a vector store. A store only suggests: Postgres says what exists and who may read it.
import { sha256 } from '#contracts/json';
import type { Shelf } from '../shelf/shelves.ts';

/** A vector of unit length. Only those of one space are ever compared. */
export interface Embedding {
  space: number;
  vector: number[];
}

export interface Probe extends Embedding {
  limit: number;
  /** The places most likely to be near, of those that the search admits. */
  shortlist(): number[];
  /** The search has filters that a store cannot apply, so only the shortlist is sure to pass them. */
  narrowed: boolean;
}

export interface Hit {
  seq: number;
  similarity: number;
}

export interface Point {
  seq: number;
  vector: number[];
}

export interface VectorStore {
  /** It is part of every space, so a change of store embeds everything again. */
  name: string;
  /** Each replaces whatever vector its memory had. All have the same length. */
  put(shelf: Shelf, space: number, points: Point[]): Promise<void>;
  /** Nearest first. */
  nearest(shelf: Shelf, probe: Probe): Promise<Hit[]>;
  /** The vectors of memories whose rows are gone: these, or all of the shelf's. */
  remove(shelf: string, seqs?: number[]): Promise<void>;
}

export function spaceOf(store: VectorStore, embedder: string): number {
  return Number.parseInt(sha256(`${store.name} ${embedder}`).slice(0, 12), 16);
}

export function unit(vector: number[]): number[] {
  const length = Math.hypot(...vector);
  return vector.map((value) => (length > 0 ? value / length : 0));
}
