// What a schema cannot say about rules and limits. Each of these would otherwise quietly mean something unintended.
import { type Condition, type Covenant, isPlural, type Limit, PRESET_ID, type Rule, testsOf } from './covenant.ts';
import type { FieldError, Path } from './problems.ts';

function faultOf(fact: string, condition: Condition): string | undefined {
  const operators = new Set(testsOf(fact, condition).map(({ operator }) => operator));
  const isFromCall = fact.startsWith('args.') || isPlural(fact);
  if (operators.size === 0) return 'tests nothing; optional goes beside an operator';
  if (operators.has('origin') && !isFromCall) return 'has no origin; only an argument does';
  if (operators.has('entitled') && fact !== 'readers') return 'cannot be entitled; only readers can';
  if (operators.has('after') && !fact.startsWith('args.')) return 'cannot have an after; only an argument can';
  if (operators.has('exists') && (isPlural(fact) || condition.optional)) {
    return 'cannot have an exists, which is for one value that is not optional';
  }
  return undefined;
}

function* ruleErrors(rule: Rule, path: Path): Generator<FieldError> {
  if ([rule.allow, rule.ask, rule.deny].filter(Boolean).length !== 1) {
    yield { path, message: 'must have exactly one of allow, ask and deny' };
  }
  if (rule.otherwise && !(rule.allow && rule.when)) {
    yield { path: [...path, 'otherwise'], message: 'belongs on an allow rule that has a when' };
  }
  for (const key of ['approvers', 'expiresIn', 'allowSimilar'] as const) {
    if (rule[key] !== undefined && !rule.ask && !rule.otherwise) {
      yield { path: [...path, key], message: 'belongs on a rule that asks' };
    }
  }
  const { roles, count = 1, notOwner } = rule.approvers ?? {};
  if (roles?.every((role) => role === 'owner') && (notOwner || count > 1)) {
    yield { path: [...path, 'approvers'], message: 'can never be satisfied: a run has one owner' };
  }
  for (const [fact, condition] of Object.entries(rule.when ?? {})) {
    const message = faultOf(fact, condition);
    if (message) yield { path: [...path, 'when', fact], message };
  }
  if (rule.id?.startsWith(PRESET_ID)) {
    yield { path: [...path, 'id'], message: `must not begin with ${PRESET_ID}, which is kept for presets` };
  }
}

function* repeatedIds(entries: (Rule | Limit)[], path: Path): Generator<FieldError> {
  const seen = new Set<string>();
  for (const [index, { id }] of entries.entries()) {
    if (id === undefined) continue;
    if (seen.has(id)) yield { path: [...path, index, 'id'], message: `repeats the id ${id}` };
    seen.add(id);
  }
}

export function restrictionErrors({ rules = [], limits = [] }: Covenant, path: Path = []): FieldError[] {
  return [
    ...rules.flatMap((rule, index) => [...ruleErrors(rule, [...path, 'rules', index])]),
    ...repeatedIds(rules, [...path, 'rules']),
    ...repeatedIds(limits, [...path, 'limits']),
  ];
}
