// Conditions in words. Nothing here is given the call, so no phrase can quote an argument or the run's context.
import {
  type Condition,
  type EarlierCall,
  isPlural,
  type Operand,
  type Operator,
  type Test,
  testsOf,
} from '#contracts/covenant';
import type { Scalar } from '#contracts/json';
import { isReference } from './selection.ts';

const MAX_QUOTED_LENGTH = 60;
const MAX_LISTED = 5;

const verbs: Record<Exclude<Operator, 'exists' | 'entitled'>, [plain: string, negated: string]> = {
  eq: ['is', 'is not'],
  in: ['is one of', 'is not one of'],
  gt: ['is more than', 'is at most'],
  gte: ['is at least', 'is less than'],
  lt: ['is less than', 'is at least'],
  lte: ['is at most', 'is more than'],
  glob: ['matches', 'does not match'],
  origin: ['has the origin', 'does not have the origin'],
  domain: ['is in the domain', 'is not in the domain'],
  after: ['was', 'was not'],
};

const nouns: Record<string, string> = { readers: 'reader', targets: 'target', addresses: 'address or link' };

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

function constantsOf(operand: Operand): Scalar[] {
  return [operand].flat() as Scalar[];
}

function operandPhrase(operator: Operator, operand: Operand): string {
  if (isReference(operand)) return operand.$from;
  if (operator === 'after') {
    const { tool, arg } = operand as EarlierCall;
    return `the ${arg} of a call to ${tool} that succeeded`;
  }
  return listOf(
    constantsOf(operand),
    operator === 'origin' || operator === 'domain' ? String : quoted,
    operator === 'in' ? ', ' : ' or ',
  );
}

function testsPhrase(subject: string, { optional: _optional, ...tests }: Condition, negated: boolean): string {
  const phrases = Object.entries(tests).map(([key, operand]) => {
    const operator = key as Operator | 'not';
    if (operator === 'not') return testsPhrase(subject, operand as Condition, !negated);
    if (operator === 'exists') return `${subject}is ${operand === negated ? 'missing' : 'present'}`;
    if (operator === 'entitled') {
      return `${subject}is ${operand === negated ? 'not ' : ''}entitled to the private data that the run has read`;
    }
    return `${subject}${verbs[operator][negated ? 1 : 0]} ${operandPhrase(operator, operand as Operand)}`;
  });
  return negated && phrases.length > 1 ? `(${phrases.join(' or ')})` : phrases.join(' and ');
}

/** One of a fact's values, such as `reader` or `address or link in args.body`. */
export function nounOf(fact: string): string {
  return nouns[fact] ?? fact.replace(/^addresses\./, `${nouns.addresses} in args.`);
}

/** Such as `args.amount is more than 0 and args.amount is at most 100`, or `some reader has the origin untrusted`. */
export function conditionPhrase(fact: string, condition: Condition, quantifier: 'every' | 'some'): string {
  if (!isPlural(fact)) return testsPhrase(`${fact} `, condition, false);
  return `${quantifier} ${nounOf(fact)} ${testsPhrase('', condition, false)}`;
}

function typePhrase(constant: Scalar): string {
  return constant === null ? 'null' : `a ${typeof constant}`;
}

function doubtOf({ fact, operator, operand }: Test): string {
  if (fact.startsWith('addresses')) return 'there is too much text to search for addresses, or one cannot be compared';
  if (fact in nouns) return `the tool declares no ${fact}, or the call's are missing or cannot be compared`;
  if (operator === 'domain') return `${fact} is missing or not one plain email address, URL or domain`;
  if (operator === 'after') return `${fact} is missing or not one value, or the rule is newer than the run`;
  if (operator === 'origin') return `${fact} is missing, of mixed origin, or neither a value nor a list of values`;
  if (isReference(operand)) return `${fact} or ${operand.$from} is missing, or they cannot be compared`;
  return `${fact} is missing or not ${[...new Set(constantsOf(operand).map(typePhrase))].join(' or ')}`;
}

/** Why a condition may be indeterminate, such as `args.amount is missing or not a number`. */
export function doubtPhrase(fact: string, condition: Condition): string {
  const tests = testsOf(fact, condition).filter(({ operator }) => operator !== 'exists');
  return [...new Set(tests.map(doubtOf))].join(', or ');
}
