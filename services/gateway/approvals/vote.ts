import type { Similar } from '#contracts/allowances';
import { canonical } from '#contracts/json';
import { Problem } from '#contracts/problems';
import type { Credential } from '../access/credential.ts';
import { requireActive } from '../gate/2-tenant.ts';
import { wake } from '../runs/tree.ts';
import { newPayload } from '../state/payload.ts';
import type { ApprovalRow, RunRow, Vote } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { requireUnstopped } from '../stops/cover.ts';
import { grantAllowance } from './allowances.ts';
import { aboutApproval, denyParked, parkedCallsOf, unpark } from './close.ts';
import { isEligible, isQuorate, standingVotes } from './quorum.ts';
import { wishOf } from './wish.ts';

/** How long the gateway that took the last vote has to itself, before any other may redeem the grant. */
export const GRANT_LEASE_MS = 1000;

export interface Ballot {
  decision: Vote['decision'];
  approvedSetHash: string;
  reason?: string;
  similar?: Similar;
}

export function mayVote(voter: Credential, approval: ApprovalRow, run: RunRow): boolean {
  return approval.requirements.some((requirement) => isEligible(voter, requirement, run));
}

export function hasVoted({ subject }: Credential, votes: Vote[]): boolean {
  return votes.some((vote) => vote.subject === subject);
}

/** The first decision stands: saying the same again changes nothing, and saying the opposite is refused. */
export function castVote(
  state: TenantState,
  approval: ApprovalRow,
  voter: Credential,
  { decision, approvedSetHash, reason, similar: asked }: Ballot,
): void {
  const run = state.runs.get(approval.runId);
  if (!mayVote(voter, approval, run)) {
    throw new Problem('forbidden', 'The rule that asked does not name you as an approver.');
  }
  if (approvedSetHash !== approval.approvedSetHash) {
    throw new Problem('hash_mismatch', 'Read the approval again, and send the hash of what you saw.');
  }
  if (approval.state === (decision === 'approve' ? 'APPROVED' : 'REJECTED')) return;
  if (approval.state === 'APPROVED' || approval.state === 'REJECTED') {
    throw new Problem('already_decided', `It was already ${approval.state.toLowerCase()}.`);
  }
  if (approval.state === 'LAPSED' || state.now >= approval.expiresAt) {
    const why = (run.sealedAt ?? state.now) < approval.expiresAt ? `Its run is ${run.state}` : 'It expired';
    throw new Problem('too_late', `${why}, and the call was not made.`);
  }
  const earlier = standingVotes(state, approval);
  if (hasVoted(voter, earlier)) {
    if (decision === 'approve') return;
    throw new Problem('already_decided', 'You have already voted for it. To stop the call, cancel its run.');
  }
  if (decision === 'approve') requireActive(state);
  // The gate would deny the call and so spend the approval, which is better kept until the stop is lifted.
  if (decision === 'approve' && !run.eval) for (const { tool } of approval.calls) requireUnstopped(state, run, tool);

  const payload = reason === undefined ? undefined : newPayload(canonical({ reason }));
  const { subject, roles, tokenId, issuedAt } = voter;
  const similar = asked && wishOf(state, approval, voter, asked);
  const votes = [
    ...earlier,
    { subject, roles, tokenId, issuedAt, decision, similar, at: state.now, reasonSeq: payload && state.head.size },
  ];
  const about = { ...aboutApproval(state, approval), actor: voter.subject, payloadHash: payload?.hash };

  if (decision === 'reject') {
    state.record({ type: 'approval.rejected', ...about }, payload);
    state.approvals.update(approval.id, { votes, state: 'REJECTED' });
    denyParked(
      state,
      approval,
      parkedCallsOf(state, approval),
      { control: 5, code: 'approval_rejected', reason: 'A person rejected this call. Do not propose it again.' },
      voter.subject,
    );
  } else if (isQuorate(votes, approval.requirements, run)) {
    state.record({ type: 'approval.granted', ...about, approvers: votes.map((vote) => vote.subject) }, payload);
    grantAllowance(state, state.approvals.update(approval.id, { votes, state: 'APPROVED' }), voter.subject);
    unpark(state, approval);
    wake(state, run.id, state.now + GRANT_LEASE_MS);
  } else {
    state.record({ type: 'approval.voted', ...about }, payload);
    state.approvals.update(approval.id, { votes });
  }
}
