// A model that plans again may write a step that is over under a new id. A payment must not be made twice for that.
import { canonical } from '#contracts/json';
import type { TenantState } from '../state/tenant-state.ts';
import { findTool } from '../tenants/catalog.ts';
import type { Ending } from './end.ts';
import { callsOf, type Place, type PlannedCall, placesOf } from './record.ts';

/** These write only to the run's workspace, where doing a thing again is how it is put right. */
const WORKSPACE_KINDS = ['files', 'shell'];

/** How a step ends in place of running, if it would make a write that an earlier plan made, or may have. */
export function findRepeat(state: TenantState, { run, step }: Place, calls: PlannedCall[]): Ending | undefined {
  const route = run.plan.revision > 1 && step.tool ? findTool(state, step.tool)?.route : undefined;
  if (route?.access !== 'write' || WORKSPACE_KINDS.includes(route.kind)) return undefined;

  const made = new Map<string, string>();
  for (const { step: earlier, row } of placesOf(state, run)) {
    if (earlier.tool !== step.tool || !row.acted || (row.openedSeq as number) > run.plan.seq) continue;
    const theirs = callsOf(state, row);
    for (const [at, effect] of state.effects.findAll(theirs.map(({ id }) => id)).entries()) {
      if (effect?.state === 'SUCCEEDED' || effect?.state === 'UNKNOWN')
        made.set(canonical(theirs[at]?.args), earlier.id);
    }
  }
  const makers = calls.flatMap(({ args }) => made.get(canonical(args)) ?? []);
  if (makers.length === 0) return undefined;
  const fault = `The step ${makers[0]} has already sent the same call. To make it again, start another run.`;
  return { state: makers.length === calls.length ? 'SKIPPED' : 'FAILED', fault };
}
