import { LRUCache } from 'lru-cache';
import type { Checkpoint, Handover } from '#contracts/ledger';
import { notFound } from '#contracts/problems';
import { Frontier } from '#contracts/proof/merkle';
import { checkpointText, originOf } from '#contracts/proof/statements';
import type { Database } from '#infra/database/database';
import { type Backlog, type Extension, readBacklogs, storeTrees } from './fold-store.ts';
import type { NoteSigner } from './note-signer.ts';
import type { Signers } from './signers.ts';
import { hashesIn, TileGrowth } from './tiles.ts';

/** For all the tenants of one fold together. It bounds how long that holds a connection, and the event loop. */
export const FOLD_EVENTS = 4096;

const SIZES = `
  select heads.size as committed, coalesce(folded.size, 0) as signed
  from evidence.heads left join evidence.folded using (tenant) where tenant = $1`;

type Sizes = Pick<Backlog, 'committed' | 'signed'>;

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
  /** What was last signed for each tenant, since the next fold begins by signing the same again. */
  readonly #lastSigned = new LRUCache<string, { tree: string; checkpoint: Checkpoint }>({ max: 10_000 });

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
      const { checkpoint } = await (this.fold([tenant])[0] as Promise<Folded>);
      if (checkpoint && checkpoint.size >= committed) return checkpoint;
    }
  }

  /** One bounded step for each tenant. One whose step is already under way shares that. */
  fold(tenants: string[]): Promise<Folded>[] {
    const idle = tenants.filter((tenant) => !this.#folding.has(tenant));
    if (idle.length > 0) {
      const together = this.#foldTogether(idle);
      for (const tenant of idle) {
        const own = together.then((results) => {
          const result = results.get(tenant) as Folded | Error;
          if (result instanceof Error) throw result;
          return result;
        });
        this.#folding.set(
          tenant,
          own.finally(() => this.#folding.delete(tenant)),
        );
      }
    }
    return tenants.map((tenant) => this.#folding.get(tenant) as Promise<Folded>);
  }

  /** A ledger that cannot be extended fails alone. */
  async #foldTogether(tenants: string[]): Promise<Map<string, Folded | Error>> {
    const results = new Map<string, Folded | Error>();
    const backlogs = await readBacklogs(this.#db, tenants, Math.ceil(FOLD_EVENTS / tenants.length));
    const extended = await Promise.all(
      backlogs.map((backlog) => this.#extend(backlog).catch((error: Error) => void results.set(backlog.tenant, error))),
    );
    const trees = extended.filter((tree) => tree !== undefined);
    const grown = trees.filter(({ from }) => from.target > from.signed);
    const stored = grown.length > 0 ? await storeTrees(this.#db, grown) : [];
    for (const { from, checkpoint } of trees) {
      const isStored = from.target === from.signed || stored.includes(from.tenant);
      results.set(from.tenant, { checkpoint: isStored ? checkpoint : undefined, more: from.target < from.committed });
    }
    return results;
  }

  async #extend(from: Backlog): Promise<Extension> {
    const { tenant, committed, signed, target, peaks, note, key, leaves, rotations } = from;
    let signer = await (key ? this.#signers.get(tenant, key) : this.#signers.first(tenant));
    const tree = new Frontier(signed, peaks);

    // Only a tree that this key signed is extended, so a damaged row stops the ledger and does not fork it.
    const last = this.#sign(tenant, tree, signer);
    if (signed > 0 && last.checkpoint !== note) throw new Error('The stored tree is not the one that was last signed.');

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
    return { from, checkpoint: this.#sign(tenant, tree, signer), previousKey: last.key, peaks: tree.peaks, growth };
  }

  #sign(tenant: string, frontier: Frontier, signer: NoteSigner): Checkpoint {
    const { size, peaks } = frontier;
    const { verifierKey: key } = signer;
    const tree = `${key} ${size} ${peaks}`;
    const last = this.#lastSigned.get(tenant);
    if (last?.tree === tree) return last.checkpoint;
    const note = signer.sign(checkpointText({ origin: originOf(tenant), size, root: frontier.root() }));
    const checkpoint = { checkpoint: note, size, key };
    this.#lastSigned.set(tenant, { tree, checkpoint });
    return checkpoint;
  }
}
