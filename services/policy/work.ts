// A generous estimate of what a decision costs, to tell beforehand whether it could hold up the event loop. The unit
// is one character read by the engine: about 5 ns.
import type { Json } from '#contracts/json';
import type { Facts } from './facts.ts';
import { isReference, type Selection } from './selection.ts';

/** About two milliseconds. */
const MAX_QUICK_WORK = 400_000;
const PER_RULE_CHARACTER = 16;
const PER_LIST_MEMBER = 64;
const PER_MEMBER_TEST = 2048;
const PER_EXPRESSION = 4096;
const PER_STATE_BYTE = 16;

function sizeOf(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  return Array.isArray(value) ? value.reduce((sum: number, member) => sum + PER_LIST_MEMBER + sizeOf(member), 0) : 0;
}

/** With two stars or more a pattern becomes an automaton, built as it reads, whose states grow with the pattern. */
function patternWork(pattern: string, textLength: number): number {
  if (pattern.indexOf('*') === pattern.lastIndexOf('*')) return textLength;
  const bytes = Buffer.byteLength(pattern);
  return PER_EXPRESSION + textLength + PER_STATE_BYTE * bytes * Math.min(textLength, bytes ** 3);
}

function* workOf(selections: Selection[], { input: { facts, members } }: Facts): Generator<number> {
  yield sizeOf(Object.values(facts));
  for (const { inputLength, tests } of selections) {
    yield inputLength * PER_RULE_CHARACTER;
    for (const { fact, operator, operand } of tests) {
      const names = members?.[fact];
      if (names) yield names.length * (PER_MEMBER_TEST + sizeOf(operand as Json));
      for (const name of names ?? [fact]) {
        if (isReference(operand)) yield sizeOf(facts[operand.$from]);
        if (operator !== 'glob') continue;
        for (const pattern of [operand].flat()) yield patternWork(pattern as string, sizeOf(facts[name]));
      }
    }
  }
}

export function isQuick(selections: Selection[], facts: Facts): boolean {
  let total = 0;
  for (const work of workOf(selections, facts)) {
    total += work;
    if (total > MAX_QUICK_WORK) return false;
  }
  return true;
}
