import { LRUCache } from 'lru-cache';
import type { Database } from '#infra/database/database';
import type { MasterKey } from '#infra/keys/master-key';
import { TenantKey } from '#infra/keys/tenant-key';
import { Committer } from './committer.ts';
import { Lane, type Step, type StepOptions } from './lane.ts';
import { News } from './news.ts';
import { Remembered } from './suspension.ts';
import type { Immutables } from './tenant-state.ts';

const IDLE_MS = 60_000;

/** The only way to change a tenant. Each has its own lane, so that one's load or fault is not another's. */
export class Lanes {
  readonly news = new News();
  readonly #lanes: LRUCache<string, Lane>;

  constructor(db: Database, masterKey: MasterKey) {
    const documents = new LRUCache<string, object>({ maxSize: 128 * 1024 * 1024 });
    const committer = new Committer(db);
    // Forgetting a lane is always safe: its successor is just another writer.
    this.#lanes = new LRUCache({
      max: 5000,
      ttl: IDLE_MS,
      ttlResolution: 1000,
      updateAgeOnGet: true,
      memoMethod: (tenant) => {
        this.#lanes.purgeStale();
        const key = new Remembered<TenantKey>();
        const immutables: Immutables = {
          documents,
          openKey: (wrapped) => key.get([wrapped], () => TenantKey.open(masterKey, tenant, wrapped)),
        };
        return new Lane(tenant, db, committer, immutables, this.news);
      },
    });
  }

  /** Resolves when the step's changes, and their events, are durable. */
  run<Result>(tenant: string, step: Step<Result>, options: StepOptions = {}): Promise<Result> {
    return this.#lanes.memo(tenant).run(step, options);
  }
}
