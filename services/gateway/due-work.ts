// Expiry, recovery and approved calls all run from one table of due work, which any gateway may take from.
import { type Database, PLATFORM } from '#infra/database/database';
import type { Logger } from '#infra/log';
import { repeat } from '#infra/repeat';
import type { Dispatcher } from './effects/dispatcher.ts';
import type { Gate } from './gate/gate.ts';
import { tend } from './runs/tend.ts';
import type { Lanes } from './state/lanes.ts';
import type { TenantState } from './state/tenant-state.ts';

const SWEEP_MS = 200;
const SWEEP_ROWS = 500;

interface Needs {
  db: Database;
  lanes: Lanes;
  gate: Gate;
  dispatcher: Dispatcher;
  leaseMs: number;
  log: Logger;
}

/** Leases the work by putting it off. If this gateway then fails, another finds it due again. */
function claim(state: TenantState, id: string, leaseMs: number): boolean {
  const row = state.tables.due.find(id);
  if (!row || row.at > state.now) return false;
  state.tables.due.update(id, { at: state.now + leaseMs });
  return true;
}

/** Returns the way to stop. */
export function startDueWork({ db, lanes, gate, dispatcher, leaseMs, log }: Needs): () => Promise<void> {
  const working = new Map<string, Promise<void>>();

  async function work(tenant: string, runId: string): Promise<void> {
    if (!(await lanes.run(tenant, (state) => claim(state, runId, leaseMs), { urgent: true }))) return;
    const { redeem, resend, abort } = await lanes.run(tenant, (state) => tend(state, runId, leaseMs), { urgent: true });
    dispatcher.abort(tenant, abort);
    for (const admitted of resend) dispatcher.send(admitted);
    await Promise.all(redeem.map((approvalId) => gate.redeem(tenant, approvalId)));
  }

  const stopSweeping = repeat(SWEEP_MS, log, async () => {
    const due = await db.query<{ tenant: string; id: string }>(
      PLATFORM,
      'select tenant, id from gateway.due where at <= $1 order by at limit $2',
      [db.now(), SWEEP_ROWS],
    );
    // The sweep waits for none of it, so that one tenant's slow work delays no other's.
    for (const { tenant, id } of due.filter((row) => !working.has(row.id))) {
      const failed = (err: unknown): void =>
        log.warn({ err, tenant, runId: id }, 'due work failed and will be tried again');
      working.set(
        id,
        work(tenant, id)
          .catch(failed)
          .finally(() => working.delete(id)),
      );
    }
  });

  return async () => {
    await stopSweeping();
    await Promise.all(working.values());
  };
}
