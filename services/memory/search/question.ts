// A search as a shelf's catalogue understands it: in keyed hashes and milliseconds.
import type { SearchArgs } from '#contracts/memory-envelope';
import { msOf } from '../shelf/envelope.ts';
import type { Shelf } from '../shelf/shelves.ts';
import { ASKS_WHEN, isFunctionWord } from '../text/english.ts';
import { type Period, periodsIn } from '../text/periods.ts';
import { termsOf, wordsOf } from '../text/words.ts';
import type { Entry } from './catalogue.ts';
import { termOf } from './postings.ts';

const FRAGMENT_WEIGHT = 0.3;

export type Search = SearchArgs & { history?: boolean };

export interface Question {
  /** Each term's weight. */
  terms: Map<number, number>;
  speakers: Set<number>;
  periods: Period[];
  asksWhen: boolean;
  /** The moment that ages are counted from. */
  now: number;
  /** Whether a memory may be returned at all. */
  admits(entry: Entry): boolean;
}

function weighedTerms(shelf: Shelf, words: string[]): Map<number, number> {
  const telling = words.filter((word) => !isFunctionWord(word));
  const terms = (telling.length > 0 ? telling : words).flatMap((word) =>
    termsOf(word).map((term, nth) => [termOf(shelf, term), nth === 0 ? 1 : FRAGMENT_WEIGHT] as const),
  );
  return new Map(terms);
}

function filterOf(shelf: Shelf, search: Search, now: number): Question['admits'] {
  const { history, asOf, exclude = [] } = search;
  const thread = search.thread && shelf.hash('thread', search.thread);
  const subject = search.subject && shelf.subjectHash(search.subject);
  const from = search.from ? msOf(search.from) : Number.NEGATIVE_INFINITY;
  const to = search.to ? msOf(search.to) : Number.POSITIVE_INFINITY;
  const [noUntrusted, noPrivate] = [exclude.includes('untrusted'), exclude.includes('private')];
  return (entry) =>
    (history || entry.until > now) &&
    (!asOf || entry.recordedAt <= now) &&
    entry.at >= from &&
    entry.at < to &&
    (!thread || entry.thread === thread) &&
    (!subject || entry.subject === subject) &&
    !(noUntrusted && entry.untrusted) &&
    !(noPrivate && entry.private);
}

export function questionOf(shelf: Shelf, search: Search, clock: number): Question {
  const now = search.asOf ? msOf(search.asOf) : clock;
  const words = [...new Set(wordsOf(search.query))];
  return {
    terms: weighedTerms(shelf, words),
    speakers: new Set(words.map((word) => shelf.hash('speaker', word))),
    periods: periodsIn(search.query, now),
    asksWhen: ASKS_WHEN.test(search.query),
    now,
    admits: filterOf(shelf, search, now),
  };
}
