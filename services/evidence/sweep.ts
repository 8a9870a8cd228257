import { PLATFORM } from '#infra/database/database';
import { repeat } from '#infra/repeat';
import type { Ground } from '#infra/service';
import type { Folder } from './folder.ts';

const SWEEP_EVERY_MS = 250;
/** Leaves most of the pool to the calls that somebody is waiting for. */
const FOLDS_AT_ONCE = 4;

const BEHIND = `
  select tenant from evidence.heads left join evidence.folded using (tenant)
  where heads.size > coalesce(folded.size, 0)`;

/**
 * Keeps every ledger signed. Tenants take turns, one bounded fold each, and the sweep waits for none of them, so that
 * one's backlog or fault does not hold up the rest. The result stops it.
 */
export function startSweeping({ db, log }: Ground, folder: Folder): () => Promise<void> {
  const waiting = new Set<string>();
  const folding = new Map<string, Promise<void>>();
  const failing = new Set<string>();
  let stopped = false;

  async function takeTurn(tenant: string): Promise<void> {
    try {
      if ((await folder.fold(tenant)).more) waiting.add(tenant);
      failing.delete(tenant);
    } catch (err) {
      if (!failing.has(tenant)) log.error({ err, tenant }, 'a ledger could not be folded and will be tried again');
      failing.add(tenant);
    }
    folding.delete(tenant);
    startTurns();
  }

  function startTurns(): void {
    for (const tenant of waiting) {
      if (stopped || folding.size >= FOLDS_AT_ONCE) return;
      waiting.delete(tenant);
      folding.set(tenant, takeTurn(tenant));
    }
  }

  const stopLooking = repeat(SWEEP_EVERY_MS, log, async () => {
    for (const { tenant } of await db.query<{ tenant: string }>(PLATFORM, BEHIND)) {
      if (!folding.has(tenant)) waiting.add(tenant);
    }
    startTurns();
  });

  return async () => {
    stopped = true;
    await Promise.all([stopLooking(), ...folding.values()]);
  };
}
