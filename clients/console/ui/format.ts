const exact = new Intl.NumberFormat('en', { maximumFractionDigits: 20 });

/** With separators, and never rounded. */
export function number(value: number): string {
  return exact.format(value);
}

/** "1 call", "1,200 calls" */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** In its two largest units, or in `parts` of them: "2 h 5 min", "340 ms". */
export function duration(ms: number, parts = 2): string {
  const first = UNITS.findIndex(([, size]) => ms >= size);
  if (first < 0) return `${Math.round(ms)} ms`;
  return UNITS.map(([unit, size], index) => [Math.floor((ms % (UNITS[index - 1]?.[1] ?? Infinity)) / size), unit])
    .slice(first, first + parts)
    .filter(([count]) => count !== 0)
    .flat()
    .join(' ');
}

const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

/** In the reader's own time zone, which it names. */
export function dateTime(at: string): string {
  return moment.format(new Date(at));
}
