import { limits } from '#contracts/limits';
import type { PolicyQuestion } from '#contracts/policy';
import { Problem } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import type { Modules } from '../tenants/modules.ts';
import type { Outside } from './pass.ts';
import type { Restrictions } from './restrictions.ts';

const NO_DECISION = 'The policy service gave no decision.';
const LARGE_CALL_BYTES = 8192;
const SHORT_TEXT = 256;

/** The question with only its numbers, flags and short texts. */
function abridged(question: PolicyQuestion): PolicyQuestion {
  const withheld: string[] = [];
  const kept = Object.entries(question.args).filter(([name, value]) => {
    const isShort = typeof value === 'string' ? value.length <= SHORT_TEXT : typeof value !== 'object';
    if (!isShort) withheld.push(name);
    return isShort;
  });
  return Object.assign({}, question, { args: Object.fromEntries(kept), withheld });
}

/** Asks with as little as will probably do: layers by digest, and large calls abridged. The service says what it lacks. */
export function policyClient(bus: Bus, modules: Modules): Outside['decide'] {
  const options = { timeoutMs: limits.policyTimeoutMs };
  return async (question, restrictions, argumentBytes) => {
    try {
      let answer = await bus.call(
        'policy.decide',
        argumentBytes > LARGE_CALL_BYTES ? abridged(question) : question,
        options,
      );
      if ('needsWithheld' in answer) answer = await bus.call('policy.decide', question, options);
      if ('decision' in answer) return answer.decision;
      // The next question may go to another replica, so it brings all that any could lack.
      const layers: Restrictions['layers'] = Object.assign({}, ...restrictions.map((each) => each.layers));
      if ('missing' in answer) answer = await bus.call('policy.decide', { ...question, layers }, options);
      if ('missingModules' in answer) {
        const code = await modules.code(Object.values(layers).flatMap(({ module }) => module?.digest ?? []));
        answer = await bus.call('policy.decide', { ...question, layers, modules: code }, options);
      }
      return 'decision' in answer ? answer.decision : { failure: NO_DECISION };
    } catch (error) {
      return { failure: error instanceof Problem ? error.message : NO_DECISION };
    }
  };
}
