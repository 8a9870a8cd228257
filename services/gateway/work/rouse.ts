import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** Makes a resting run ready for a worker. Any news does, and a run that finds it has to wait on just rests again. */
export function rouse(state: TenantState, { id, hosted }: RunRow): void {
  if (!hosted?.resting) return;
  state.runs.update(id, { hosted: { ...hosted, resting: undefined } });
  state.tables.jobs.update(id, { at: state.now });
}
