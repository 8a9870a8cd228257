import type { EventFilter } from '#contracts/ledger';
import { invalid } from '#contracts/problems';

type Period = Pick<EventFilter, 'from' | 'to'>;

function instant(field: string, moment: string | undefined): string | undefined {
  if (moment === undefined) return undefined;
  const day = moment.slice(0, 10);
  // Date would take the 30th of February for a day in March.
  if (new Date(day).toJSON()?.startsWith(day) && /^\d{4}-/.test(new Date(moment).toJSON())) {
    return new Date(moment).toISOString();
  }
  throw invalid([{ path: [field], message: 'is not a real date or time' }]);
}

/** Dates or times as a person gives them, as exact times. */
export function periodOf({ from, to }: Period): Period {
  const period = { from: instant('from', from), to: instant('to', to) };
  if (period.from && period.to && period.from >= period.to) {
    throw invalid([{ path: ['to'], message: 'must be later than from: it is the first moment left out' }]);
  }
  return period;
}
