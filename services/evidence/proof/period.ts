// What a filter's `from` and `to` mean. The search and the verifier must agree on it to the millisecond.
import type { EventFilter } from '#contracts/ledger';
import { invalid } from '#contracts/problems';

/** Events are timed in whole milliseconds, so rounding a finer bound up leaves each event on its own side of it. */
function boundMs(field: string, timestamp: string): number {
  const ms = Date.parse(timestamp);
  if (Number.isNaN(ms)) throw invalid([{ path: [field], message: 'must be a time such as 2030-01-31T09:00:00Z' }]);
  return /\.\d{3}0*[1-9]/.test(timestamp) ? ms + 1 : ms;
}

export function periodOf({ from, to }: EventFilter): { fromMs: number; toMs: number } {
  return { fromMs: from ? boundMs('from', from) : -Infinity, toMs: to ? boundMs('to', to) : Infinity };
}
