// Control 3: every limit that counts this call has room for it.
import type { Refusal } from './denial.ts';
import { readMeter } from './meters.ts';
import type { Pass } from './pass.ts';

export function budget({ state, charges }: Pick<Pass, 'state' | 'charges'>): Refusal | undefined {
  for (const charge of charges) {
    const { name, max, sum, window, windowMs } = charge.limit;

    if ('needs' in charge) {
      return { code: 'not_countable', rule: name, reason: `The limit ${name} needs ${charge.needs}.` };
    }

    const { used, resetsAt } = readMeter(state, charge);
    if (used.plus(charge.amount).lte(max)) continue;
    return {
      code: 'limit_exceeded',
      rule: name,
      reason: `The limit ${name} allows ${max} ${sum ? `of ${sum}` : 'calls'}${window ? ` in ${window}` : ''}, and has no room for this call.`,
      retryAfterSeconds: resetsAt && Math.ceil((resetsAt - state.now) / 1000),
      perSecond: windowMs && !sum ? (1000 * max) / windowMs : undefined,
      exhausts: used.gte(max) ? charge.wholeRun : undefined,
    };
  }
  return undefined;
}
