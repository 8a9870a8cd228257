const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

/** In its largest unit, rounded down. */
export function durationText(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ['s', 1000];
  return `${Math.floor(ms / size)} ${unit}`;
}

/** Where the reader is. */
export function dateText(timestamp: string): string {
  const at = new Date(timestamp);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000);
  return local.toISOString().replace(/T(\d\d:\d\d).*/, ' $1');
}

/** "5 min ago" or "in 2 h". Beyond a day, the date. */
export function timeText(timestamp: string): string {
  const ahead = Date.parse(timestamp) - Date.now();
  if (Math.abs(ahead) < 86_400_000) return ahead > 0 ? `in ${durationText(ahead)}` : `${durationText(-ahead)} ago`;
  return dateText(timestamp);
}
