import type { Grain } from '#contracts/figures';

export const PERIODS = {
  day: { words: '24 hours', by: 'hour', last: 24 },
  week: { words: '7 days', by: 'day', last: 7 },
  month: { words: '30 days', by: 'day', last: 30 },
  year: { words: '1 year', by: 'day', last: 365 },
} as const;
export type Period = keyof typeof PERIODS;

const inUtc = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat(undefined, { timeZone: 'UTC', hourCycle: 'h23', ...options });
const SHORT = { hour: inUtc({ hour: '2-digit', minute: '2-digit' }), day: inUtc({ month: 'short', day: 'numeric' }) };
const LONG = { hour: inUtc({ dateStyle: 'medium', timeStyle: 'short' }), day: inUtc({ dateStyle: 'medium' }) };

/** An hour or a day as an axis names it, and in full. */
export function namesOf(by: Grain, start: string): { short: string; long: string } {
  return { short: SHORT[by].format(new Date(start)), long: LONG[by].format(new Date(start)) };
}
