import type { Checkpoint, Handover } from '#contracts/ledger';
import { notFound } from '#contracts/problems';
import { byteaArray } from '#infra/database/arrays';
import type { Database } from '#infra/database/database';
import { Frontier, type Hash, hashesIn } from './proof/merkle.ts';
import { checkpointText, originOf } from './proof/statements.ts';
import type { Signers } from './signers.ts';
import { TileGrowth } from './tiles.ts';

/** Bounds how long one fold holds a connection, and the event loop. */
const FOLD_EVENTS = 4096;

const SIZES = `
  select heads.size as committed, coalesce(folded.size, 0) as signed
  from evidence.heads left join evidence.folded using (tenant) where tenant = $1`;

// Leaves are hashed where they lie: one value comes back, not a row for each event. The bounds on seq are plain
// columns because, under row-level security, an expression may be kept from the index.
const READ = `
  select heads.size as committed, signed, target, coalesce(peaks, '{}') as peaks, note, key, leaves, rotations
  from evidence.heads left join evidence.folded using (tenant) left join evidence.checkpoints using (tenant),
    coalesce(folded.size, 0) as signed, least(heads.size, signed + ${FOLD_EVENTS}) as target,
    lateral (
      select coalesce(string_agg(sha256('\\x00'::bytea || convert_to(line, 'UTF8')), '' order by seq), '') as leaves,
        array_agg(line order by seq) filter (where type = 'ledger.key_rotated') as rotations
      from evidence.events where seq >= signed and seq < target
    ) as added
  where tenant = $1`;

// Writes everything or nothing: nothing if another replica has moved the tree on since it was read. A change of
// key erases every seed but the new one and the one that it replaces, which exports under way still need.
const WRITE = `
  with moved as (
    insert into evidence.folded (size) values ($2)
    on conflict (tenant) do update set size = excluded.size where folded.size = $1
    returning size
  ), grown as (
    insert into evidence.tiles (level, index, hashes)
    select added.* from moved, unnest($5::smallint[], $6::bigint[], $7::bytea[]) as added
    on conflict (tenant, level, index) do update set hashes = tiles.hashes || excluded.hashes
  ), erased as (
    delete from evidence.signing_keys using moved where $8::text <> $9::text and key not in ($8, $9)
  )
  insert into evidence.checkpoints (peaks, note, key) select $3, $4, $9 from moved
  on conflict (tenant) do update set peaks = excluded.peaks, note = excluded.note, key = excluded.key
  returning true`;

interface Sizes {
  committed: number;
  signed: number;
}

interface Backlog extends Sizes {
  /** The size that this fold is to reach. */
  target: number;
  peaks: Hash[];
  note: string | null;
  key: string | null;
  leaves: Buffer;
  rotations: string[] | null;
}

interface Folded {
  /** Absent if another replica's fold was stored first. */
  checkpoint?: Checkpoint;
  /** Whether there was more to fold than one fold takes. */
  more: boolean;
}

/**
 * Folds events into their tenant's tree and signs the result. Events never change, so a size has one root whichever
 * replica computes it, and replicas need no lock: the first to store a fold wins.
 */
export class Folder {
  readonly #db: Database;
  readonly #signers: Signers;
  readonly #folding = new Map<string, Promise<Folded>>();

  constructor(db: Database, signers: Signers) {
    this.#db = db;
    this.#signers = signers;
  }

  async sizes(tenant: string): Promise<Sizes> {
    const [sizes] = await this.#db.query<Sizes>(tenant, SIZES, [tenant]);
    if (!sizes?.committed) throw notFound(`ledger for the tenant ${tenant}`);
    return sizes;
  }

  /** A stored checkpoint that covers every event committed before the call. */
  async checkpoint(tenant: string): Promise<Checkpoint> {
    const { committed } = await this.sizes(tenant);
    for (;;) {
      const { checkpoint } = await this.fold(tenant);
      if (checkpoint && checkpoint.size >= committed) return checkpoint;
    }
  }

  /** One bounded step. Callers share the step that is already under way, if there is one. */
  fold(tenant: string): Promise<Folded> {
    const folding = this.#folding.get(tenant) ?? this.#fold(tenant).finally(() => this.#folding.delete(tenant));
    this.#folding.set(tenant, folding);
    return folding;
  }

  async #fold(tenant: string): Promise<Folded> {
    const [backlog] = await this.#db.query<Backlog>(tenant, READ, [tenant]);
    const { committed, signed, target, peaks, note, key, leaves, rotations } = backlog as Backlog;
    let signer = await (key ? this.#signers.get(tenant, key) : this.#signers.first(tenant));
    const tree = new Frontier(signed, peaks);
    const sign = (): Checkpoint => ({
      checkpoint: signer.sign(checkpointText({ origin: originOf(tenant), size: tree.size, root: tree.root() })),
      size: tree.size,
      key: signer.verifierKey,
    });

    // Only a tree that this key signed is extended, so a damaged row stops the ledger and does not fork it.
    const last = sign();
    if (signed > 0 && last.checkpoint !== note) throw new Error('The stored tree is not the one that was last signed.');
    if (committed === signed) return { checkpoint: last, more: false };

    const growth = new TileGrowth();
    const onNode = growth.add.bind(growth);
    for (const leaf of hashesIn(leaves)) tree.append(leaf, onNode);
    if (tree.size !== target) {
      throw new Error(`The ledger lacks events: it counts ${committed}, and ${signed} are signed.`);
    }

    // The event is the rotation: a size has one key, as it has one root, whichever replica signs it.
    for (const line of rotations ?? []) {
      signer = await this.#signers.successor(tenant, signer, (JSON.parse(line) as Handover).key);
    }

    const next = sign();
    const { levels, indexes, hashes } = growth.columns();
    const values = [
      signed,
      tree.size,
      tree.peaks,
      next.checkpoint,
      levels,
      indexes,
      byteaArray(hashes),
      last.key,
      next.key,
    ];
    const stored = await this.#db.query(tenant, WRITE, values);
    return { checkpoint: stored.length > 0 ? next : undefined, more: tree.size < committed };
  }
}
