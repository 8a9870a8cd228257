// How a step ends, whether or not it ran.
import { canonical } from '#contracts/json';
import { planLimits, type StepEnding } from '#contracts/plan';
import { lapseAll } from '../approvals/close.ts';
import { newPayload } from '../state/payload.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { type Closing, hasEnded, type Place, placesOf, stateOf, updatePlan, updateStep } from './record.ts';
import { needsOf } from './references.ts';

export type Ending = Closing & { state: StepEnding; acted?: true };

/** Why a step will never run, if that is so already. */
export function findBlock(state: TenantState, { run, step }: Place): string | undefined {
  if (stateOf(run.plan) !== 'RUNNING') return 'The plan had stopped.';
  const { succeeded, unfailed } = needsOf(step);
  const unmet = placesOf(state, run).find(
    ({ step: { id }, row }) =>
      hasEnded(row) &&
      row.state !== 'SUCCEEDED' &&
      (succeeded.includes(id) || (unfailed.includes(id) && row.state !== 'SKIPPED')),
  );
  return unmet && `It needs ${unmet.step.id}, which is ${unmet.row.state}.`;
}

/** Calls that were shown to a person ahead of their turn, and that the step does not make after all. */
export function dropParked(state: TenantState, { run, index }: Place, made: string[] = []): void {
  lapseAll(state, run.id, 'its step does not make it', (call) => call.step === index && !made.includes(call.effectId));
}

export function endStep(state: TenantState, place: Place, { state: ending, acted, fault, results }: Ending): void {
  const { run, step, index } = place;
  const payload = newPayload(canonical({ fault: fault?.slice(0, planLimits.faultLength).toWellFormed(), results }));
  const about = { runId: run.id, revision: run.plan.revision, step: step.id, payloadHash: payload.hash };
  const closedSeq = state.record({ type: 'plan.step_closed', ...about, state: ending }, payload);
  updateStep(state, place, { state: ending, acted, closedSeq });
  dropParked(state, place);

  const failed = ending === 'FAILED' || ending === 'DENIED' || ending === 'UNKNOWN';
  if (!failed || step.onFailure === 'continue' || run.plan.failedAt !== undefined) return;
  updatePlan(state, run.id, { failedAt: index });
  lapseAll(state, run.id, 'the plan stopped');
}
