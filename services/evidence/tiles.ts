// How a tree is stored. Only every eighth height is kept, in rows of 256 hashes; the heights between are recomputed.
import type { Hash } from '#contracts/proof/merkle';
import { nodeHash } from '#primitives';

const HASH_BYTES = 32;
const TILE_HEIGHT = 8;
const TILE_WIDTH = 2 ** TILE_HEIGHT;

export interface TileAddress {
  level: number;
  index: number;
}

export function hashesIn(bytes: Buffer): Hash[] {
  return Array.from({ length: bytes.length / HASH_BYTES }, (_, index) =>
    bytes.toString('base64', index * HASH_BYTES, (index + 1) * HASH_BYTES),
  );
}

/** The tile from which a node's hash can be computed. */
export function tileOf(height: number, index: number): TileAddress {
  return {
    level: Math.floor(height / TILE_HEIGHT),
    index: Math.floor((index * 2 ** (height % TILE_HEIGHT)) / TILE_WIDTH),
  };
}

/** A tile only ever grows at its end, so one that was read for a large tree also serves every smaller one. */
export class Tile {
  /** From the stored hashes upward, each row half as long as the last. */
  readonly #rows: Hash[][] = [];

  constructor(stored: Buffer) {
    let row = hashesIn(stored);
    while (this.#rows.push(row) < TILE_HEIGHT) {
      const below = row;
      row = Array.from({ length: below.length >> 1 }, (_, at) =>
        nodeHash(below[2 * at] as Hash, below[2 * at + 1] as Hash),
      );
    }
  }

  get full(): boolean {
    return this.#rows[0]?.length === TILE_WIDTH;
  }

  node(height: number, index: number): Hash | undefined {
    const row = height % TILE_HEIGHT;
    return this.#rows[row]?.[index % (TILE_WIDTH >> row)];
  }
}

/** Collects, from the nodes that one fold completes, what must be added to the end of each tile. */
export class TileGrowth {
  readonly #tiles: (TileAddress & { hashes: Hash[] })[] = [];

  add(height: number, nodeIndex: number, hash: Hash): void {
    if (height % TILE_HEIGHT !== 0) return;
    const { level, index } = tileOf(height, nodeIndex);
    const tile = this.#tiles.findLast((other) => other.level === level);
    if (tile?.index === index) tile.hashes.push(hash);
    else this.#tiles.push({ level, index, hashes: [hash] });
  }

  get additions(): (TileAddress & { bytes: Buffer })[] {
    return this.#tiles.map(({ level, index, hashes }) => {
      const bytes = Buffer.allocUnsafe(hashes.length * HASH_BYTES);
      for (const [at, hash] of hashes.entries()) bytes.write(hash, at * HASH_BYTES, 'base64');
      return { level, index, bytes };
    });
  }
}
