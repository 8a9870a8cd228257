// Conditions in words. Nothing here is given the call, so no phrase can quote an argument or the run's context.
import type { Condition } from '#contracts/covenant';
import type { Scalar } from '#contracts/json';
import { isReference, type Operand, type Operator, type Test, testsOf } from './selection.ts';

const MAX_QUOTED_LENGTH = 60;
const MAX_LISTED = 5;

const verbs: Record<Exclude<Operator, 'exists'>, [plain: string, negated: string]> = {
  eq: ['is', 'is not'],
  in: ['is one of', 'is not one of'],
  gt: ['is more than', 'is at most'],
  gte: ['is at least', 'is less than'],
  lt: ['is less than', 'is at least'],
  lte: ['is at most', 'is more than'],
  glob: ['matches', 'does not match'],
  origin: ['has the origin', 'does not have the origin'],
};

/** Spells out the characters that could break a line, drive a terminal or reorder the text around them. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The first few items in words, and a count of the rest. */
export function listOf<Item>(items: Item[], phrase: (item: Item) => string, separator: string): string {
  const rest = items.length > MAX_LISTED ? [`${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED).map(phrase), ...rest].join(separator);
}

function quoted(constant: Scalar): string {
  if (typeof constant !== 'string' || constant.length <= MAX_QUOTED_LENGTH) return JSON.stringify(constant);
  // The cut may fall inside a surrogate pair.
  return JSON.stringify(`${constant.slice(0, MAX_QUOTED_LENGTH).replace(/\p{Cs}$/u, '')}…`);
}

function operandPhrase(operator: Operator, operand: Operand): string {
  if (isReference(operand)) return operand.$from;
  const constants: Scalar[] = Array.isArray(operand) ? operand : [operand];
  return listOf(constants, operator === 'origin' ? String : quoted, operator === 'in' ? ', ' : ' or ');
}

/** Such as `args.amount is more than 0 and args.amount is at most 100`. */
export function conditionPhrase(fact: string, condition: Condition, negated = false): string {
  const phrases = Object.entries(condition).map(([key, operand]) => {
    const operator = key as keyof Condition;
    if (operator === 'not') return conditionPhrase(fact, operand, !negated);
    if (operator === 'exists') return `${fact} is ${operand === negated ? 'missing' : 'present'}`;
    return `${fact} ${verbs[operator][negated ? 1 : 0]} ${operandPhrase(operator, operand)}`;
  });
  return negated && phrases.length > 1 ? `(${phrases.join(' or ')})` : phrases.join(' and ');
}

function typePhrase(constant: Scalar): string {
  return constant === null ? 'null' : `a ${typeof constant}`;
}

function doubtOf({ fact, operator, operand }: Test): string {
  if (operator === 'origin') return `${fact} is missing, of mixed origin, or neither a value nor a list of values`;
  if (isReference(operand)) return `${fact} or ${operand.$from} is missing, or they cannot be compared`;
  const constants: Scalar[] = Array.isArray(operand) ? operand : [operand];
  return `${fact} is missing or not ${[...new Set(constants.map(typePhrase))].join(' or ')}`;
}

/** Why a condition may be indeterminate, such as `args.amount is missing or not a number`. */
export function doubtPhrase(fact: string, condition: Condition): string {
  const tests = testsOf(fact, condition).filter(({ operator }) => operator !== 'exists');
  return [...new Set(tests.map(doubtOf))].join(', or ');
}
