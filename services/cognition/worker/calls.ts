// Calls and children. What the gateway keeps for good is read back from it; any other answer is journalled here.
import { type Called, type Delegated, type Delegation, workLimits } from '#contracts/cognition';
import { effectIdIn } from '#contracts/effect-id';
import type { JsonObject } from '#contracts/json';
import { Problem, type ProblemCode } from '#contracts/problems';
import type { CallOptions } from '../work.ts';
import type { Activity, Idle } from './activity.ts';
import type { Journal } from './journal.ts';
import type { Line } from './line.ts';

export interface Bench {
  line: Line;
  journal: Journal;
  activity: Activity;
}

/** What was asked is at fault, which a model can be told and may put right. */
const MISTAKES = new Set<ProblemCode>(['invalid_request', 'invalid_arguments', 'too_large']);

/** Leaves the key itself free for the mode's own entries. */
export function answerKeyOf(key: string): string {
  return `answer ${key}`;
}

/** The outcome of an effect that has been proposed. Its arguments are not sent again. */
export async function outcomeOf(line: Line, effectId: string, idle: Idle, options?: CallOptions): Promise<Called> {
  while (true) {
    const { called, parked } = await line.send('gateway.outcome', { effectId, streamed: options?.streamed });
    if (called) return called;
    idle(parked ? { effectId } : undefined);
  }
}

/** Waits out what will soon pass, such as a rate limit, rather than let a model see it. */
async function propose(
  line: Line,
  call: { key: string; tool: string; args: string; streamed?: boolean },
): Promise<{ called?: Called; parked?: boolean; refused?: true }> {
  for (const endsAt = Date.now() + workLimits.obstacleMs; ; ) {
    try {
      return await line.send('gateway.call', call);
    } catch (error) {
      if (!(error instanceof Problem && (error.extensions.control || MISTAKES.has(error.code)))) throw error;
      const { control, retryAfterSeconds } = error.extensions;
      const waitMs = 1000 * Math.max(1, retryAfterSeconds ?? Number.POSITIVE_INFINITY);
      if (Date.now() + waitMs <= endsAt) await line.sleep(waitMs);
      else {
        const { code, message: reason } = error;
        return { called: { state: 'DENIED', code, reason, control, retryAfterSeconds }, refused: true };
      }
    }
  }
}

export function call(bench: Bench, key: string, tool: string, args: JsonObject, options?: CallOptions) {
  const { line, journal, activity } = bench;
  const { tenant, runId } = line.lease.assignment;
  const effectId = effectIdIn(tenant, runId, key);

  async function answer(idle: Idle): Promise<Called> {
    const known = journal.takeEffect(effectId);
    if (known) return known.called ?? outcomeOf(line, effectId, idle, options);
    const proposal = { key, tool, args: JSON.stringify(args), streamed: options?.streamed };
    const { called, parked, refused } = await propose(line, proposal);
    if (!refused) journal.addEffect(effectId);
    if (parked) idle({ effectId });
    return called ?? outcomeOf(line, effectId, idle, options);
  }

  return activity.during(async (idle): Promise<Called> => {
    const journalled = journal.find<Called>(answerKeyOf(key));
    if (journalled) {
      journal.pass(effectId);
      return journalled.value;
    }
    const called = await answer(idle);
    if (called.state === 'SUCCEEDED' || called.state === 'FAILED') return called;
    // A denial leaves no effect behind, and an UNKNOWN one may yet be resolved.
    return journal.add(answerKeyOf(key), called.state.toLowerCase(), called);
  });
}

export function delegate({ line, journal, activity }: Bench, key: string, delegation: Delegation): Promise<Delegated> {
  return activity.during(async (idle): Promise<Delegated> => {
    const journalled = journal.find<Delegated>(answerKeyOf(key));
    if (journalled) return journalled.value;
    try {
      while (true) {
        const { runId, delegated } = await line.send('gateway.delegate', { key, delegation });
        if (delegated) return delegated;
        idle({ runId });
      }
    } catch (error) {
      if (!(error instanceof Problem) || error.code === 'internal') throw error;
      return journal.add(answerKeyOf(key), 'denied', { state: 'DENIED', reason: error.message });
    }
  });
}
