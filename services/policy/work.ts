// What a decision will cost, estimated beforehand, since an evaluation cannot be interrupted. The unit is one
// character read by a pattern: about 5 ns.
import type { Json } from '#contracts/json';
import type { Facts } from './facts.ts';
import { isReference, type Selection, type Test } from './selection.ts';

const PER_RULE_CHARACTER = 16;
const PER_LIST_MEMBER = 32;
const PER_EXPRESSION = 4096;

/** Every call may cost this much, and a large one may also have what the rules read of it read `PASSES` times. */
const BASE_ALLOWANCE = 20_000_000;
const PASSES = 24;
const MAX_ALLOWANCE = 128_000_000;

function sizeOf(value: Json): number {
  if (typeof value === 'string') return value.length;
  return Array.isArray(value) ? value.reduce((sum: number, member) => sum + PER_LIST_MEMBER + sizeOf(member), 0) : 0;
}

/** A pattern with at most one star is a comparison of the text's ends. Each further star is a search. */
function patternWork(pattern: string, textLength: number): number {
  const searches = pattern.split('*').length - 2;
  if (searches <= 0) return searches < 0 ? 0 : textLength / 4;
  return searches * (PER_EXPRESSION + searches * textLength);
}

/** Prices the rules against one call's facts. */
export class Estimate {
  readonly #sizes = new Map<string, number>();
  /** The work of handing the facts to the engine. */
  readonly reading: number = 0;
  /** The most work that one list of layers may take. */
  readonly allowance: number;

  constructor({ facts }: Facts) {
    for (const [fact, value] of Object.entries(facts)) {
      const size = sizeOf(value);
      this.#sizes.set(fact, size);
      this.reading += size;
    }
    this.allowance = Math.min(BASE_ALLOWANCE + PASSES * this.reading, MAX_ALLOWANCE);
  }

  workOf(selections: Selection[]): number {
    let work = 0;
    for (const { inputLength, tests } of selections) {
      work += inputLength * PER_RULE_CHARACTER;
      for (const test of tests) work += this.#testWork(test);
    }
    return work;
  }

  #testWork({ fact, operator, operand }: Test): number {
    if (isReference(operand)) return this.#sizes.get(operand.$from) ?? 0;
    if (operator !== 'glob') return 0;
    const patterns = (Array.isArray(operand) ? operand : [operand]) as string[];
    return patterns.reduce((sum, pattern) => sum + patternWork(pattern, this.#sizes.get(fact) ?? 0), 0);
  }
}
