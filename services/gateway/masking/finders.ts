// Where personal data is in a text. The built-in patterns take linear time as written, and a tenant's run on RE2.
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import type { Mask } from '#contracts/masking';

export interface Span {
  kind: string;
  start: number;
  end: number;
}

type Finder = (text: string) => Iterable<[start: number, end: number]>;

/** Not every script: one that is written without spaces would draw the whole sentence into an address. */
const LETTER = '\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{M}';
const MAILBOX = `[${LETTER}\\d._%+-]`;
const EMAIL = new RegExp(
  `(?<!${MAILBOX}|[${LETTER}]')${MAILBOX}+(?:(?<=[${LETTER}])'${MAILBOX}+)*@(?:[${LETTER}\\d-]+\\.)+[${LETTER}]{2,}`,
  'gu',
);
const PHONE_FORMS = [
  /\+[1-9](?:[ .\u00a0()-]{0,3}\d){7,14}/,
  /(?:\([2-9]\d\d\) ?|(?:1-)?[2-9]\d\d[ .-])[2-9]\d\d[ .-]\d{4}/,
  /0\d(?:[ .]\d\d){4}|\(?0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]?\d{3,4}/,
];
const PHONE = new RegExp(
  `(?<![\\w+-]|\\d\\.)(?:${PHONE_FORMS.map(({ source }) => source).join('|')})(?!\\w|-\\d)`,
  'g',
);
const CARD = /(?<!\w|\d\.)(?=[2-6])(?:\d{13,19}|\d{4}([ \u00a0-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\w)/g;
const IBAN = /\b[A-Z]{2}\d\d(?:[ \u00a0]?[A-Z\d]){11,30}\b/g;

function passesLuhn(card: string): boolean {
  const digits = [...card.replace(/\D/g, '')].reverse().map(Number);
  return (
    digits.reduce((sum, digit, at) => sum + (at % 2 ? ((2 * digit) % 10) + (digit > 4 ? 1 : 0) : digit), 0) % 10 === 0
  );
}

function isIban(text: string): boolean {
  const plain = text.replace(/\s/g, '');
  const digits = [...plain.slice(4), ...plain.slice(0, 4)].map((letter) => Number.parseInt(letter, 36)).join('');
  return plain.length >= 15 && BigInt(digits) % 97n === 1n;
}

/** `sound` gives the part of a match that is really such a value, if any is. */
function finderOf(pattern: RegExp, sound = (found: string): string | undefined => found): Finder {
  return function* (text) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const length = sound(match[0])?.length;
      if (length) yield [match.index, match.index + length];
      // A real one may begin inside a false one.
      pattern.lastIndex = match.index + (length || 1);
    }
  };
}

/** An IBAN written in groups runs on into any capitals or digits that follow it. */
function ibanAtStartOf(found: string): string | undefined {
  const ends = [found.length, ...Array.from(found.matchAll(/\s/g), ({ index }) => index).reverse()];
  return ends.map((end) => found.slice(0, end)).find(isIban);
}

const builtIn: Record<NonNullable<Mask['builtIn']>[number], Finder> = {
  email: finderOf(EMAIL),
  phone: finderOf(PHONE),
  card: finderOf(CARD, (found) => (passesLuhn(found) ? found : undefined)),
  iban: finderOf(IBAN, ibanAtStartOf),
};

const compiled = new LRUCache<string, RE2JS>({ max: 500, memoMethod: (pattern) => RE2JS.compile(pattern) });

function ownFinder(pattern: string): Finder {
  return function* (text) {
    const matcher = compiled.memo(pattern).matcher(text);
    while (matcher.find()) if (matcher.end() > matcher.start()) yield [matcher.start(), matcher.end()];
  };
}

/** In order. Matches that overlap become one, so that no part of either is left showing. */
export function spansIn(text: string, masks: Mask[]): Span[] {
  const finders = masks.flatMap((mask) => [
    ...(mask.builtIn ?? []).map((kind) => [kind, builtIn[kind]] as const),
    ...Object.entries(mask.patterns ?? {}).map(([kind, pattern]) => [kind, ownFinder(pattern)] as const),
  ]);
  const found = finders.flatMap(([kind, find]) => Array.from(find(text), ([start, end]) => ({ kind, start, end })));
  const spans: Span[] = [];
  for (const span of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = spans.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else spans.push(span);
  }
  return spans;
}
