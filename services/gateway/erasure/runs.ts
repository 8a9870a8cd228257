// What becomes of a run whose payloads are erased.
import { SYSTEM } from '#contracts/tokens';
import { stopRun } from '../runs/stop.ts';
import type { ApprovalRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import type { Job } from './stage.ts';

const NO_REASON = 'The reason was erased.';

export async function cancelRun({ lanes, dispatcher, tenant }: Job, runId: string): Promise<void> {
  const inFlight = await lanes.run(tenant, (state) => stopRun(state, runId, { signal: 'cancel', actor: SYSTEM }));
  dispatcher.abort(tenant, inFlight);
}

/** The gate denies these sealed runs' calls without reading their briefs, and nothing more of theirs is kept. */
export async function closeRuns(
  { db, lanes, tenant, askedAt }: Pick<Job, 'db' | 'lanes' | 'tenant' | 'askedAt'>,
  runIds: string[],
): Promise<void> {
  const approvals = await db.query<{ id: string }>(tenant, 'select id from gateway.approvals where run_id = any($1)', [
    runIds,
  ]);
  await lanes.run(tenant, (state) => {
    const asked = state.approvals.getAll(approvals.map(({ id }) => id));
    state.effects.getAll(asked.flatMap(({ calls }) => calls.map(({ effectId }) => effectId)));
    for (const approval of asked) eraseReasons(state, approval);
    for (const { id, erased = 0 } of state.runs.getAll(runIds)) {
      state.runs.update(id, { erased: Math.max(erased, askedAt) });
    }
  });
}

/** A reason may quote the run's own rules, and those may name a person. */
function eraseReasons(state: TenantState, { id, calls, requirements }: ApprovalRow): void {
  state.approvals.update(id, { requirements: requirements.map((required) => ({ ...required, reason: NO_REASON })) });
  for (const { effectId } of calls) {
    const { denial } = state.effects.get(effectId);
    const isOwnRule = denial?.code === 'outside_capability';
    state.effects.update(effectId, {
      reason: NO_REASON,
      denial: isOwnRule ? { ...denial, reason: NO_REASON } : denial,
    });
  }
}
