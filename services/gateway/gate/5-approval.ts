// Control 5: a call that comes with an approval is the very call that was approved, and the approval still holds.
// Asking is not denying: a new call that needs a person passes here, and is parked once it has passed 6 and 7 too.
import { approvedSetHashOf } from '#contracts/events';
import { isQuorate, standingVotes } from '../approvals/quorum.ts';
import type { Refusal } from './denial.ts';
import type { Pass } from './pass.ts';

export function approval(pass: Pass): Refusal | undefined {
  const { state, proposal, grant } = pass;
  if (!grant) return undefined;

  const effect = state.effects.get(proposal.effectId);
  if (grant.state !== 'APPROVED' || effect.approvalId !== grant.id || effect.state !== 'AWAITING_APPROVAL') {
    return { code: 'approval_void', reason: 'The approval was not granted, or is already spent.' };
  }
  if (state.now >= grant.expiresAt) {
    return { code: 'approval_lapsed', reason: 'The approval lapsed: it expired before the call could be made.' };
  }
  const calls = grant.calls.map((call) => (call.effectId === effect.id ? pass.boundCall : call));
  if (grant.approvedSetHash !== approvedSetHashOf(calls)) {
    return {
      code: 'approval_void',
      reason: "The tool's definition or destination has changed since the call was shown for approval.",
    };
  }
  if (!isQuorate(standingVotes(state, grant), pass.requirements, pass.run)) {
    return { code: 'approval_void', reason: 'The rules now require other approvers, or one has been revoked.' };
  }
  return undefined;
}
