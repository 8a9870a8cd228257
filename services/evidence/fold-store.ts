// What a fold reads and writes. Each statement serves many tenants, since most folds add only a few events.
import type { Checkpoint } from '#contracts/ledger';
import type { Hash } from '#contracts/proof/merkle';
import { rowSource, textArray } from '#infra/database/arrays';
import { type Database, parameters } from '#infra/database/database';
import type { TileGrowth } from './tiles.ts';

/** A stored tree, with the next leaves that it lacks. */
export interface Backlog {
  tenant: string;
  committed: number;
  signed: number;
  /** The size that this fold is to reach. */
  target: number;
  peaks: Hash[];
  note: string | null;
  key: string | null;
  leaves: Buffer;
  rotations: string[] | null;
}

/** A tree as a fold leaves it. */
export interface Extension {
  from: Backlog;
  checkpoint: Checkpoint;
  previousKey: string;
  peaks: Hash[];
  growth: TileGrowth;
}

// Leaves are hashed where they lie: one value comes back, not a row for each event. The bounds on seq are plain
// columns because, under row-level security, an expression may be kept from the index. Each `limit 1` keeps a join to
// one probe of a key, however small the table was when the plan was made.
const READ = `
  select wanted.tenant, head.size as committed, signed, target, coalesce(to_json(peaks), '[]') as peaks, note, key, leaves, rotations
  from unnest($1::text[]) as wanted(tenant)
    join lateral (select size from evidence.heads where tenant = wanted.tenant limit 1) as head on true
    left join lateral (select size from evidence.folded where tenant = wanted.tenant limit 1) as folded on true
    left join lateral (select * from evidence.checkpoints where tenant = wanted.tenant limit 1) as stored on true,
    coalesce(folded.size, 0) as signed, least(head.size, signed + $2) as target,
    lateral (
      select coalesce(string_agg(sha256('\\x00'::bytea || convert_to(line, 'UTF8')), '' order by seq), '') as leaves,
        array_agg(line order by seq) filter (where type = 'ledger.key_rotated') as rotations
      from evidence.events where tenant = wanted.tenant and seq >= signed and seq < target
    ) as added`;

export function readBacklogs(db: Database, tenants: string[], eventsEach: number): Promise<Backlog[]> {
  return db.queryAcross(tenants, READ, [textArray(tenants), eventsEach]);
}

/**
 * Stores each tree whole or not at all: not at all if another replica has moved it on since it was read. A change of
 * key erases every seed but the new one and the one that it replaces, which exports under way still need. Returns the
 * tenants whose trees were stored.
 */
export async function storeTrees(db: Database, trees: Extension[]): Promise<string[]> {
  const [values, $] = parameters();
  const heads = trees.map(({ from, checkpoint: { size, checkpoint, key }, peaks, previousKey }) => [
    from.tenant,
    `${size}`,
    `${peaks}`,
    checkpoint,
    key,
    previousKey,
  ]);
  const tiles = trees.flatMap(({ from, growth }) =>
    growth.additions.map(({ level, index, bytes }) => [from.tenant, `${level}`, `${index}`, bytes]),
  );
  const sizesBefore = Object.fromEntries(trees.map(({ from }) => [from.tenant, from.signed]));
  const moved = 'row.tenant = any(array(select tenant from moved))';
  // Replicas lock tenants in one order, so that they cannot deadlock.
  const text = `
    with next as (select * from ${rowSource('tenant, size, peaks, note, key, previous_key', heads, $)}),
    moved as (
      insert into evidence.folded (tenant, size) select tenant, size::bigint from next order by tenant
      on conflict (tenant) do update set size = excluded.size
      where folded.size = (${$(sizesBefore)}::jsonb -> folded.tenant)::bigint returning tenant
    ), grown as (
      insert into evidence.tiles (tenant, level, index, hashes)
      select tenant, level::smallint, index::bigint, hashes from ${rowSource('tenant, level, index, hashes bytea', tiles, $)}
      where ${moved} on conflict (tenant, level, index) do update set hashes = tiles.hashes || excluded.hashes
    ), erased as (
      delete from evidence.signing_keys as seed
      where tenant = any(array(select tenant from next as row where key <> previous_key and ${moved}))
        and key <> all(array(select key from next union all select previous_key from next))
    )
    insert into evidence.checkpoints (tenant, peaks, note, key)
    select tenant, string_to_array(peaks, ','), note, key from next as row where ${moved}
    on conflict (tenant) do update set peaks = excluded.peaks, note = excluded.note, key = excluded.key
    returning tenant`;
  const stored = await db.queryAcross<{ tenant: string }>(Object.keys(sizesBefore), text, values);
  return stored.map(({ tenant }) => tenant);
}
