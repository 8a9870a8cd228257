import { LRUCache } from 'lru-cache';
import type { Database } from '#infra/database/database';
import type { TenantKey } from '#infra/keys/tenant-key';
import type { Step } from './lane.ts';
import { load } from './load.ts';
import { Detour, NOT_LOADED } from './suspension.ts';
import { TenantState, UNREAD } from './tenant-state.ts';

/** Where a draft's events are numbered from, so that none is mistaken for a real one. */
const FIRST_SEQ = 2 ** 50;

/**
 * A private copy of a tenant, on which steps can be tried. It has no way to commit, and takes no turn in the tenant's
 * lane. Rows are read as they are needed, so it is not a snapshot.
 */
export class Draft {
  readonly #db: Database;
  readonly #state: TenantState;
  /** The time that steps see. It may be set back. */
  now: number;
  #isUnmetered = false;

  private constructor(db: Database, tenant: string, key: TenantKey) {
    this.#db = db;
    this.now = db.now();
    this.#state = new TenantState(tenant, {
      documents: new LRUCache({ maxSize: 64 * 1024 * 1024 }),
      openKey: () => key,
    });
  }

  static async of(db: Database, { tenant, key }: { tenant: string; key: TenantKey }): Promise<Draft> {
    const draft = new Draft(db, tenant, key);
    await draft.#read();
    await draft.keep((state) => state.updateHead({ size: FIRST_SEQ }));
    return draft;
  }

  /** Later steps see what this one changed. */
  async keep<Result>(step: Step<Result>): Promise<Result> {
    if (this.#state.head.time > this.now) this.#state.updateHead({ time: this.now });
    while (true) {
      try {
        const result = this.#state.apply(step, this.now);
        // Nothing will undo these payloads now, so they may be decoded once and for all.
        this.#state.payloads.changed.clear();
        return result;
      } catch (thrown) {
        if (thrown === NOT_LOADED) await this.#read();
        else if (thrown instanceof Detour) await thrown.take();
        else throw thrown;
      }
    }
  }

  /** From now on, limits count only what is tried on this draft, and what has been tried so far is forgotten. */
  resetMeters(): void {
    this.#isUnmetered = true;
    this.#state.tables.meters.forgetAll();
  }

  async #read(): Promise<void> {
    if (this.#isUnmetered) this.#state.tables.meters.fill([]);
    const { revision, payloads, namedTables } = this.#state;
    if (
      revision !== UNREAD &&
      [payloads, ...namedTables.map(([, table]) => table)].every(({ wanted }) => wanted.size === 0)
    )
      return;
    await load((text, values) => this.#db.query(this.#state.tenant, text, values), this.#state, 'however stale');
  }
}
