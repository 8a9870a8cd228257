// Control 7: the key has not been used for a different call. With the same call it is a replay, and never comes here.
import type { Refusal } from './denial.ts';
import type { Pass } from './pass.ts';

export function idempotency({ state, proposal, grant }: Pass): Refusal | undefined {
  if (grant || !state.effects.find(proposal.effectId)) return undefined;
  return {
    code: 'key_reused',
    reason: 'This Idempotency-Key was already used for a different call. Use a new key for a new call.',
  };
}
