import { allowanceLimits, type Similar } from '#contracts/allowances';
import { valueAt } from '#contracts/json';
import { invalid, Problem } from '#contracts/problems';
import { durationMs } from '#contracts/shapes';
import type { Credential } from '../access/credential.ts';
import { recordedCallOf } from '../gate/proposal.ts';
import type { ApprovalRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { forbidsAllowance, requireRoomForAllowance, type Wish } from './allowances.ts';

/** Checks what a voter asks to allow. If it throws, their vote is not cast. */
export function wishOf(state: TenantState, approval: ApprovalRow, { via }: Credential, similar: Similar): Wish {
  if (approval.calls.length > 1)
    throw new Problem('conflict', 'A set of calls is approved as it is, with no allowance.');
  const strict = approval.requirements.find(forbidsAllowance);
  if (strict) {
    throw new Problem('conflict', `Rule ${strict.rule} needs a person every time. Approve this call alone.`, {
      rule: strict.rule,
    });
  }
  const lastsMs = durationMs(similar.for);
  if (lastsMs > allowanceLimits.maxMs) {
    throw invalid([{ path: ['similar', 'for'], message: `must be at most ${allowanceLimits.maxMs / 86_400_000}d` }]);
  }
  // A misspelt name would hold nothing still.
  const { same = ['args'] } = similar;
  const { args } = recordedCallOf(state, state.effects.get(approval.calls[0].effectId));
  const absent = same.findIndex((path) => valueAt({ args }, path) === undefined);
  if (absent >= 0) {
    throw invalid([{ path: ['similar', 'same', absent], message: `names ${same[absent]}, which this call lacks` }]);
  }
  requireRoomForAllowance(state, state.runs.get(approval.runId));
  return { lastsMs, same, via };
}
