// The days that a query names. They are taken in UTC, and only ever raise a memory's rank.

export const DAY_MS = 86_400_000;
/** A month or a day with no year may be of any of this many. */
const YEARS_BACK = 10;

export type Period = [from: number, to: number];

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DAY = '(\\d{1,2})(?:st|nd|rd|th)?';
const WRITTEN = new RegExp(`\\b(in |${DAY} (?:of )?)?(${MONTHS.join('|')})\\b(?: ${DAY}\\b)?(?:,? ?(\\d{4}))?`, 'g');
const ISO = /\b(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?\b/;
const YEAR = /\b(?:19|20)\d\d\b/;
/** How many days back each of these can reach. */
const RECENT: [RegExp, number][] = [
  [/\btoday\b/, 1],
  [/\byesterday\b/, 2],
  [/\b(this|past) week\b/, 7],
  [/\blast week\b/, 14],
  [/\b(this|past) month\b/, 31],
  [/\blast month\b/, 62],
];

function periodOf(year: number, month: number, day: number): Period {
  return day
    ? [Date.UTC(year, month, day), Date.UTC(year, month, day + 1)]
    : [Date.UTC(year, month), Date.UTC(year, month + 1)];
}

export function periodsIn(query: string, now: number): Period[] {
  const text = query.toLowerCase();
  const iso = ISO.exec(text);
  if (iso) return [periodOf(Number(iso[1]), Number(iso[2]) - 1, Number(iso[3]))];

  for (const [whole, , dayBefore, month = '', dayAfter, year] of text.matchAll(WRITTEN)) {
    // By itself, `may` is a verb.
    if (whole === 'may') continue;
    const thisYear = new Date(now).getUTCFullYear();
    const years = year ? [Number(year)] : Array.from({ length: YEARS_BACK }, (_, back) => thisYear - back);
    return years.map((each) => periodOf(each, MONTHS.indexOf(month), Number(dayBefore ?? dayAfter)));
  }

  const year = Number(YEAR.exec(text)?.[0]);
  if (year) return [[Date.UTC(year, 0), Date.UTC(year + 1, 0)]];
  const days = RECENT.find(([pattern]) => pattern.test(text))?.[1];
  return days ? [[now - days * DAY_MS, now]] : [];
}
