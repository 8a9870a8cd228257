// Gathers what the projection needs for a row: its payloads, and the rows around it.
import type { ApprovalView, EffectView, RunView } from '#contracts/views';
import { type Caller, reaches } from './access/credential.ts';
import type { Landing } from './effects/dispatcher.ts';
import { decodeAnswer } from './effects/outcome-payload.ts';
import { recordedCallOf } from './gate/proposal.ts';
import { projectApproval, projectEffect, projectRun, seesApproval } from './projection.ts';
import { briefOf } from './runs/brief.ts';
import { rootOf, treeOf } from './runs/tree.ts';
import type { Lanes } from './state/lanes.ts';
import type { Reader } from './state/reader.ts';
import type { TenantState } from './state/tenant-state.ts';

export function viewRun(state: TenantState, viewer: Caller, id: string): RunView | undefined {
  const run = state.runs.find(id);
  if (!run || !reaches(viewer, run)) return undefined;
  const ending =
    run.outputSeq === undefined
      ? undefined
      : state.document(run.outputSeq, ({ text }): Pick<RunView, 'output'> => JSON.parse(text));
  return projectRun(viewer, run, {
    brief: briefOf(state, run),
    labels: treeOf(state, run).labels,
    output: ending?.output,
  });
}

export function viewApproval(state: TenantState, viewer: Caller, id: string): ApprovalView | undefined {
  const approval = state.approvals.find(id);
  const run = approval && state.runs.get(approval.runId);
  if (!approval || !run || !seesApproval(viewer, approval, run)) return undefined;
  const effect = state.effects.get(approval.effectId);
  const reasons = approval.votes.map(({ reasonSeq }) =>
    reasonSeq === undefined
      ? undefined
      : state.document(reasonSeq, ({ text }): { reason: string } => JSON.parse(text)).reason,
  );
  return projectApproval(viewer, approval, {
    run,
    effect,
    call: recordedCallOf(state, effect),
    request: briefOf(state, rootOf(state, run)).request,
    reasons,
  });
}

/** With its result. Results can be large, so one that must be read back is read outside the lane. */
export async function viewEffect(
  { lanes, reader }: { lanes: Lanes; reader: Reader },
  viewer: Pick<Caller, 'tenant' | 'roles'>,
  { effect, answer }: Landing,
): Promise<EffectView> {
  if (answer || effect.outcomeSeq === undefined) return projectEffect(viewer, effect, answer);
  const { tenant } = viewer;
  const key = await lanes.run(tenant, (state) => state.key);
  const { value: payload } = await reader.payloads({ tenant, key }, [effect.outcomeSeq]).next();
  return projectEffect(viewer, effect, payload && decodeAnswer(payload.text));
}
