// Where an axis puts its ticks.

const STEPS = 4;
const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const ROUND_TIMES = [
  15 * SECOND,
  30 * SECOND,
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12, 24, 48, 168].map((n) => n * HOUR),
];

export type Unit = 'count' | 'amount' | 'ms';

function stepFor(least: number, unit: Unit): number {
  const time = unit === 'ms' && least > 10 * SECOND ? ROUND_TIMES.find((step) => step >= least) : undefined;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = time ?? power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  return unit === 'amount' ? step : Math.max(step, 1);
}

/** Round values from 0, of which the last is at least `most`. */
export function ticksTo(most: number, unit: Unit): number[] {
  const step = stepFor((most || 1) / STEPS, unit);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, at) =>
    Number((at * step).toPrecision(12)),
  );
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const TIME_UNITS = [
  [HOUR, 'h'],
  [MINUTE, 'min'],
  [SECOND, 's'],
] as const;

/** All the times of one axis are in one unit. */
export function tickName(tick: number, unit: Unit, step: number): string {
  if (unit !== 'ms' || tick === 0) return compact.format(tick);
  const [size, name] = TIME_UNITS.find(([candidate]) => step >= candidate) ?? [1, 'ms'];
  return `${tick / size} ${name}`;
}
