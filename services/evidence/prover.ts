import { LRUCache } from 'lru-cache';
import { type Hash, rootOver } from '#contracts/proof/merkle';
import { childrenOf, type Span } from '#contracts/proof/paths';
import type { Database } from '#infra/database/database';
import { Tile, type TileAddress, tileOf } from './tiles.ts';

/** About 40 KiB each. */
const CACHED_TILES = 512;
/** Scattered events need a tile each. This bounds the memory of a round, and its time on the event loop. */
const PROOFS_PER_ROUND = 64;

const READ = `
  select level, index, (select hashes from evidence.tiles where level = wanted.level and index = wanted.index)
  from unnest($1::smallint[], $2::bigint[]) as wanted (level, index)`;

/** The root of a perfect subtree. */
interface Peak {
  height: number;
  index: number;
}

/** One peak, unless the span lies on the ragged right edge of its tree. */
function peaksOf(span: Span): Peak[] {
  const width = span.end - span.start;
  const height = Math.round(Math.log2(width));
  return 2 ** height === width ? [{ height, index: span.start / width }] : childrenOf(span).flatMap(peaksOf);
}

function nameOf(tenant: string, { level, index }: TileAddress): string {
  return `${tenant}/${level}/${index}`;
}

/** Turns paths into proofs. A path must lie within a tree that has been folded. */
export class Prover {
  readonly #db: Database;
  /** A full tile never changes. */
  readonly #fullTiles = new LRUCache<string, Tile>({ max: CACHED_TILES });

  constructor(db: Database) {
    this.#db = db;
  }

  async prove(tenant: string, paths: Span[][]): Promise<Hash[][]> {
    // Neighbouring proofs share most of their subtrees, and all share the right edge.
    const roots = new Map<string, Hash>();
    const keyOf = ({ start, end }: Span): string => `${start}-${end}`;
    const proofs: Hash[][] = [];
    for (let at = 0; at < paths.length; at += PROOFS_PER_ROUND) {
      const round = paths.slice(at, at + PROOFS_PER_ROUND);
      const spans = new Map(round.flat().map((span) => [keyOf(span), span]));
      const wanted = [...spans]
        .filter(([key]) => !roots.has(key))
        .map(([key, span]) => ({ key, peaks: peaksOf(span) }));
      const hashOf = await this.#load(
        tenant,
        wanted.flatMap(({ peaks }) => peaks),
      );
      for (const { key, peaks } of wanted) roots.set(key, rootOver(peaks.map(hashOf)));
      proofs.push(...round.map((path) => path.map((span) => roots.get(keyOf(span)) as Hash)));
    }
    return proofs;
  }

  async #load(tenant: string, peaks: Peak[]): Promise<(peak: Peak) => Hash> {
    const tiles = new Map<string, Tile>();
    const missing = new Map<string, TileAddress>();
    for (const { height, index } of peaks) {
      const address = tileOf(height, index);
      const name = nameOf(tenant, address);
      const cached = this.#fullTiles.get(name);
      if (cached) tiles.set(name, cached);
      else missing.set(name, address);
    }

    for (const { hashes, ...address } of await this.#read(tenant, [...missing.values()])) {
      const tile = new Tile(hashes ?? Buffer.alloc(0));
      tiles.set(nameOf(tenant, address), tile);
      if (tile.full) this.#fullTiles.set(nameOf(tenant, address), tile);
    }

    return ({ height, index }) => {
      const hash = tiles.get(nameOf(tenant, tileOf(height, index)))?.node(height, index);
      if (!hash) throw new Error(`The stored tree of ${tenant} lacks node ${index} at height ${height}.`);
      return hash;
    };
  }

  async #read(tenant: string, addresses: TileAddress[]): Promise<(TileAddress & { hashes: Buffer | null })[]> {
    if (addresses.length === 0) return [];
    return this.#db.query(tenant, READ, [addresses.map(({ level }) => level), addresses.map(({ index }) => index)]);
  }
}
