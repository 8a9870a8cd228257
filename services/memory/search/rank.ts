// Ranking, with no I/O. Plain BM25 picks candidates from the whole shelf; they and their neighbours are then scored in full.
import { DAY_MS } from '../text/periods.ts';
import { Trait } from '../text/traits.ts';
import { Best } from './best.ts';
import type { Catalogue, Entry } from './catalogue.ts';
import type { Question } from './question.ts';

const BM25 = { k1: 1.2, b: 0.3 };
/** Of a long query, the rarest. */
const MOST_TERMS = 48;
const CANDIDATES = 150;
/** How much of a memory's match its neighbours share. A reply often has none of the words of the question it answers. */
const CONTEXT = { answered: 0.6, near: 0.2 };
/** Against the best match of words, which counts 1. */
const WEIGHT = { meaning: 0.5, period: 0.3 };
const BOOST = { speaker: 0.8, period: 0.8, tellsWhen: 0.5, endsAsking: -0.15 };
/** Things are often told some days after they happen. */
const TOLD_LATER = { withinMs: 10 * DAY_MS, weight: 0.7 };
/** Age takes at most this share of a score, so it orders near equals and hides nothing. */
const DECAY = { most: 0.1, halfLifeMs: 90 * DAY_MS };

interface Match {
  weight: number;
  /** By slot. */
  counts: Uint8Array;
}

function timeliness({ periods }: Question, { at }: Entry): number {
  for (const [from, to] of periods) {
    if (at >= from && at < to + TOLD_LATER.withinMs) return at < to ? 1 : TOLD_LATER.weight;
  }
  return 0;
}

/** What multiplies a memory's match. It is never 0. */
function standing(question: Question, entry: Entry): number {
  const { speaker, traits, confidence, at } = entry;
  const freshness = 2 ** (-Math.max(question.now - at, 0) / DECAY.halfLifeMs);
  return (
    (speaker !== null && question.speakers.has(speaker) ? 1 + BOOST.speaker : 1) *
    (1 + BOOST.period * timeliness(question, entry)) *
    (question.asksWhen && traits & Trait.tellsWhen ? 1 + BOOST.tellsWhen : 1) *
    (traits & Trait.endsAsking ? 1 + BOOST.endsAsking : 1) *
    (1 - DECAY.most * (1 - freshness)) *
    ((1 + confidence) / 2)
  );
}

/** A memory's own value, and its share of its neighbours'. What the search may not return lends nothing. */
function inContext({ admits }: Question, entry: Entry): [Entry, number][] {
  const { previous, next } = entry;
  const shares: [Entry | undefined, number][] = [
    [entry, 1],
    [previous, previous && previous.traits & Trait.asks ? CONTEXT.answered : CONTEXT.near],
    [previous?.previous, CONTEXT.near],
    [next, CONTEXT.near],
    [next?.next, CONTEXT.near],
  ];
  return shares.filter((share): share is [Entry, number] => share[0] !== undefined && admits(share[0]));
}

function match(catalogue: Catalogue, question: Question): { matches: Match[]; seeds: Entry[] } {
  const { entries, lengths, postings, size, meanLength } = catalogue;
  const rarest = new Best<number>(MOST_TERMS);
  for (const [term, weight] of question.terms) {
    const frequency = postings.frequencyOf(term);
    if (frequency > 0) rarest.offer(weight * Math.log(1 + (size - frequency + 0.5) / (frequency + 0.5)), term);
  }

  const scores = new Float32Array(entries.length);
  const [fixed, perTerm] = [BM25.k1 * (1 - BM25.b), (BM25.k1 * BM25.b) / meanLength];
  const matches = rarest.take().map(([weight, term]) => {
    const counts = new Uint8Array(entries.length);
    postings.scan(term, (slot, count) => {
      counts[slot] = count;
      (scores[slot] as number) += (weight * count) / (count + fixed + perTerm * (lengths[slot] as number));
    });
    return { weight, counts };
  });

  // Latest first, so that they win ties. The days that a query names have candidates of their own, words or no words.
  const [overall, timely] = [new Best<Entry>(CANDIDATES), new Best<Entry>(CANDIDATES)];
  const isDated = question.periods.length > 0;
  for (let slot = entries.length - 1; slot >= 0; slot--) {
    const score = scores[slot] as number;
    const [isBetter, isTimelier] = [score > overall.floor, isDated && score + 1 > timely.floor];
    const entry = isBetter || isTimelier ? entries[slot] : undefined;
    if (entry && isBetter && question.admits(entry)) overall.offer(score, entry);
    if (entry && isTimelier && timeliness(question, entry) && question.admits(entry)) timely.offer(score + 1, entry);
  }
  return { matches, seeds: [...overall.items(), ...timely.items()] };
}

/** `closeness` is from 0 to 1, for the memories nearest in meaning. Gives scores and entries, best first. */
export function rank(
  catalogue: Catalogue,
  question: Question,
  closeness: Map<Entry, number>,
  limit: number,
): [number, Entry][] {
  const { lengths, meanLength } = catalogue;
  const { matches, seeds } = match(catalogue, question);
  const candidates = new Set(
    [...seeds, ...closeness.keys()].flatMap((seed) => inContext(question, seed).map(([entry]) => entry)),
  );

  const scored = [...candidates].map((entry) => {
    const context = inContext(question, entry);
    const shares = context.map(([{ slot }, share]) => ({
      slot,
      share: share / (1 - BM25.b + (BM25.b * (lengths[slot] as number)) / meanLength),
    }));
    let words = 0;
    for (const { weight, counts } of matches) {
      let count = 0;
      for (const { slot, share } of shares) count += share * (counts[slot] as number);
      words += (weight * count) / (count + BM25.k1);
    }
    const meaning = context.reduce((sum, [near, share]) => sum + share * (closeness.get(near) ?? 0), 0);
    return { entry, words, meaning };
  });

  const mostWords = Math.max(...scored.map(({ words }) => words), Number.MIN_VALUE);
  const best = new Best<Entry>(limit);
  for (const { entry, words, meaning } of scored) {
    const relevance = words / mostWords + WEIGHT.meaning * meaning + WEIGHT.period * timeliness(question, entry);
    best.offer(relevance * standing(question, entry), entry);
  }
  return best.take();
}
