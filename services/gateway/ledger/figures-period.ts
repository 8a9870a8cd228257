import { type FiguresPeriod, GRAIN_MS } from '#contracts/figures';
import type { InputOf } from '#contracts/operations';
import { invalid } from '#contracts/problems';
import { periodOf } from './period.ts';

const MOST_STEPS = 400;
const USUAL_STEPS = { hour: 24, day: 30 };
/** No ledger is older, or will be newer, and beyond them a time is written in another way. */
const [EARLIEST, LATEST] = ['1972', '9999'];

/** Widens what was asked for to whole hours or days. With no end, it includes the one under way. */
export function figuresPeriodOf(
  { by = 'hour', last, ...asked }: InputOf<'getOverview'>['query'],
  now: number,
): FiguresPeriod {
  const { from, to } = periodOf(asked);
  const refuse = (field: string, message: string): Error => invalid([{ path: [field], message }]);
  if (from && last) throw refuse('last', 'cannot be given with from');
  if (to && (to < EARLIEST || to >= LATEST)) throw refuse('to', `must be from ${EARLIEST} and before ${LATEST}`);

  const stepMs = GRAIN_MS[by];
  const end = Math.ceil((to ? Date.parse(to) : now + 1) / stepMs);
  const start = from ? Math.floor(Date.parse(from) / stepMs) : end - (last ?? USUAL_STEPS[by]);
  if (start >= end) throw refuse('from', 'must not be in the future');
  if (end - start > MOST_STEPS)
    throw refuse(from ? 'from' : 'last', `must give a period of at most ${MOST_STEPS} ${by}s`);
  return { by, from: new Date(start * stepMs).toISOString(), to: new Date(end * stepMs).toISOString() };
}
