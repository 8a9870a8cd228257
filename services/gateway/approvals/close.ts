// How a parked call stops waiting. An approval covers one call, or a set of a plan's calls.
import type { EventOf } from '#contracts/events';
import { SYSTEM } from '#contracts/tokens';
import type { Denial } from '#contracts/views';
import { recordedDenial } from '../gate/denial.ts';
import { transition } from '../runs/kernel.ts';
import type { ApprovalRow, ParkedCall } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** What every event about an approval says. A set goes by its first call. */
export function aboutApproval(
  state: TenantState,
  approval: ApprovalRow,
): Omit<EventOf<'approval.lapsed'>, 'type' | 'seq' | 'time'> {
  const { id: approvalId, runId, calls, approvedSetHash } = approval;
  const { effectId } = calls[0];
  return { runId, effectId, approvalId, approvedSetHash, subject: state.effects.get(effectId).subject };
}

/** Those that have been neither admitted nor denied. */
export function parkedCallsOf(state: TenantState, { calls }: ApprovalRow): ParkedCall[] {
  const effects = state.effects.getAll(calls.map(({ effectId }) => effectId));
  return calls.filter((_, at) => effects[at]?.state === 'AWAITING_APPROVAL');
}

/** Those that are approved, unspent, and whose turn has come. */
export function dueCallsOf(state: TenantState, approval: ApprovalRow): ParkedCall[] {
  if (approval.state !== 'APPROVED') return [];
  const steps = state.runs.get(approval.runId).plan?.steps ?? [];
  return parkedCallsOf(state, approval).filter(({ step }) => step === undefined || steps[step]?.state === 'RUNNING');
}

/** A run keeps an approval until its last call has left. A granted set waits for its steps, not for a person. */
export function unpark(state: TenantState, approval: ApprovalRow): void {
  const run = state.runs.get(approval.runId);
  const isSpent = parkedCallsOf(state, approval).length === 0;
  const approvals = run.approvals.filter((other) => other !== approval.id || !isSpent);
  const waits = run.plan
    ? state.approvals.getAll(approvals).some((other) => other.state === 'PENDING' || other.calls.length === 1)
    : approvals.length > 0;
  state.runs.update(run.id, { approvals, state: waits ? run.state : transition(run.state, 'unpark') });
}

/** The calls will never run. Their keys stay bound, and a replay is given this denial. */
export function denyParked(
  state: TenantState,
  approval: ApprovalRow,
  calls: ParkedCall[],
  denial: Denial,
  actor: string,
): void {
  const { covenantVersion } = state.head;
  const { owner } = state.runs.get(approval.runId);
  for (const { runId, effectId, tool, payloadHash } of calls) {
    const { subject, seq } = state.effects.update(effectId, { state: 'DENIED', denial, proposer: undefined });
    const call = { runId, effectId, tool, subject, payloadHash, payloadAt: seq };
    const decision = { approvalId: approval.id, actor, owner, covenantVersion, ...recordedDenial(denial) };
    state.record({ type: 'effect.denied', ...call, ...decision });
  }
  unpark(state, approval);
}

/** Ends an approval that is pending, or granted and not yet spent. With `only`, its other calls are left as they are. */
export function lapse(
  state: TenantState,
  approval: ApprovalRow,
  because: string,
  only: (call: ParkedCall) => boolean = () => true,
): void {
  const parked = parkedCallsOf(state, approval);
  const calls = parked.filter(only);
  if (calls.length === 0) return;
  if (approval.state === 'PENDING' && calls.length === parked.length) {
    state.approvals.update(approval.id, { state: 'LAPSED' });
    state.record({ type: 'approval.lapsed', ...aboutApproval(state, approval) });
  }
  const reason = `The approval lapsed: ${because}.`;
  denyParked(state, approval, calls, { control: 5, code: 'approval_lapsed', reason }, SYSTEM);
}

export function lapseAll(
  state: TenantState,
  runId: string,
  because: string,
  only?: (call: ParkedCall) => boolean,
): void {
  for (const approval of state.approvals.getAll(state.runs.get(runId).approvals)) lapse(state, approval, because, only);
}
