// How a parked call stops waiting.
import type { EventOf } from '#contracts/events';
import { SYSTEM } from '#contracts/tokens';
import type { Denial } from '#contracts/views';
import { recordedDenial } from '../gate/denial.ts';
import { transition } from '../runs/kernel.ts';
import type { ApprovalRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** What every event about an approval says. */
export function aboutApproval(
  state: TenantState,
  approval: ApprovalRow,
): Omit<EventOf<'approval.lapsed'>, 'type' | 'seq' | 'time'> {
  const { id: approvalId, runId, effectId, approvedSetHash } = approval;
  return { runId, effectId, approvalId, approvedSetHash, subject: state.effects.get(effectId).subject };
}

export function unpark(state: TenantState, { id, runId }: ApprovalRow): void {
  const run = state.runs.get(runId);
  const approvals = run.approvals.filter((other) => other !== id);
  state.runs.update(runId, { approvals, state: approvals.length > 0 ? run.state : transition(run.state, 'unpark') });
}

/** The call will never run. Its key stays bound, and a replay is given this denial. */
export function denyParked(state: TenantState, approval: ApprovalRow, denial: Denial, actor: string): void {
  const {
    id: effectId,
    runId,
    tool,
    subject,
    seq,
  } = state.effects.update(approval.effectId, { state: 'DENIED', denial, proposer: undefined });
  const { covenantVersion } = state.head;
  const call = { payloadHash: approval.payloadHash, payloadAt: seq };
  state.record({
    type: 'effect.denied',
    runId,
    effectId,
    approvalId: approval.id,
    tool,
    subject,
    actor,
    covenantVersion,
    ...call,
    ...recordedDenial(denial),
  });
  unpark(state, approval);
}

/** Ends an approval that is pending, or granted and not yet spent. */
export function lapse(state: TenantState, approval: ApprovalRow, because: string): void {
  if (approval.state === 'PENDING') {
    state.approvals.update(approval.id, { state: 'LAPSED' });
    state.record({ type: 'approval.lapsed', ...aboutApproval(state, approval) });
  }
  denyParked(
    state,
    approval,
    { control: 5, code: 'approval_lapsed', reason: `The approval lapsed: ${because}.` },
    SYSTEM,
  );
}
