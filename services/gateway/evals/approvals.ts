// An eval's approvals are answered by its case, with votes like anyone's, so that the rest of the gate is as it is live.
import { EVAL_VOTER } from '#contracts/tokens';
import { castVote } from '../approvals/vote.ts';
import { recordedCallOf } from '../gate/proposal.ts';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { fits } from './patterns.ts';
import { caseOf } from './playback.ts';

export function answerApprovals(state: TenantState, run: RunRow): void {
  const { approve = [] } = caseOf(state, run);
  for (const { id, calls, requirements, approvedSetHash, expiresAt } of state.approvals.getAll(run.approvals)) {
    if (state.head.suspended || state.now >= expiresAt) continue;
    const isApproved = state.effects
      .getAll(calls.map(({ effectId }) => effectId))
      .every((effect) => approve.some((each) => fits(each, { ...effect, args: recordedCallOf(state, effect).args })));
    const ballot = { decision: isApproved ? ('approve' as const) : ('reject' as const), approvedSetHash };
    const voters = Math.max(...requirements.map(({ count }) => count));
    for (let voter = 1; voter <= voters && state.approvals.get(id).state === 'PENDING'; voter++) {
      const credential = { subject: `${EVAL_VOTER}${voter}`, tokenId: run.id, issuedAt: state.now, expiresAt };
      castVote(state, state.approvals.get(id), { ...credential, roles: [] }, ballot);
    }
  }
}
