import { durationMs } from '#contracts/shapes';
import { startPlan } from '../plans/accept.ts';
import type { Hosting, RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { type Commission, fileOf, taskOf } from './task.ts';

/**
 * Makes the run that `open` opens one for Sluice's own workers, ready for the first that asks. Throws a problem if it
 * could not do its task. `open` is told the latest that the run may end.
 */
export function host(state: TenantState, commission: Commission, open: (endsBy: number) => RunRow): RunRow {
  const { standsFor, agent = standsFor } = taskOf(fileOf(state, commission), commission);
  const { id } = open(agent?.timeout ? state.now + durationMs(agent.timeout) : Number.POSITIVE_INFINITY);
  state.tables.jobs.put({ id, at: state.now, lapses: 0 });
  const hosted: Hosting = {
    workflow: commission.shortcut,
    ...('specialist' in commission.to ? {} : commission.to),
    entries: 0,
    messageSeqs: [],
    heard: 0,
  };
  const localOnly = agent?.localOnly || commission.localOnly;
  startPlan(state, state.runs.update(id, { hosted, localOnly }));
  return state.runs.get(id);
}
