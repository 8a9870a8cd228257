// Turns what the Rego reports into a verdict that a person or a model can act on.
import { type Condition, isPlural, type Rule } from '#contracts/covenant';
import { limits } from '#contracts/limits';
import type { Requirement, Verdict } from '#contracts/policy';
import { durationMs } from '#contracts/shapes';
import type { Facts } from './facts.ts';
import { conditionPhrase, doubtPhrase, listOf, nounOf, printable } from './phrases.ts';
import type { Selection } from './selection.ts';

const MAX_REASONS = 3;

/** A test that is not plainly true. */
interface Unmet {
  fact: string;
  operator: keyof Condition;
  truth: false | 'unknown';
}

/** What policies/layers.rego says of a list of layers. */
export interface Report {
  verdict: Verdict['verdict'];
  /** By its place in the list, each layer that gave this verdict, with the rules behind it. */
  rulings: Record<number, { at: number; unmet: Unmet[] }[]>;
}

interface Basis {
  id: string;
  layer: string;
  rule: Rule;
  unmet: Unmet[];
  lapsed: Facts['lapsed'];
}

/** The rule's own conditions, narrowed to some of their tests. */
function conditionsOf({ when = {} }: Rule, tests: Unmet[]): [fact: string, condition: Condition][] {
  return Object.entries(when).flatMap(([fact, condition]): [string, Condition][] => {
    const kept = Object.entries(condition).filter(([key]) =>
      tests.some((test) => test.fact === fact && test.operator === key),
    );
    return kept.length > 0 ? [[fact, Object.fromEntries(kept)]] : [];
  });
}

function clause(lead: string, conditions: [string, Condition][], phrase: typeof doubtPhrase): string {
  return conditions.length > 0 ? lead + listOf(conditions, (entry) => phrase(...entry), ' and ') : '';
}

function claimOf({ rule, unmet }: Basis, tool: string, asking: boolean): string {
  if (rule.allow && unmet.length === 0) return `allows ${tool}`;
  const unknown = unmet.filter(({ truth }) => truth === 'unknown');
  const doubts = clause('; ', conditionsOf(rule, unknown), doubtPhrase);
  if (rule.allow) {
    const only = clause(' only when ', conditionsOf(rule, unmet), (...test) => conditionPhrase(...test, 'every'));
    return `allows ${tool}${asking ? ' without approval' : ''}${only}${doubts}`;
  }
  const when = clause(' when ', Object.entries(rule.when ?? {}), (...test) => conditionPhrase(...test, 'some'));
  return `${asking ? 'requires approval for' : 'denies'} ${tool}${when}${doubts}`;
}

/** Without this, a person who declared a field trusted could not tell why its value counts as a stranger's. */
function lapseOf({ rule, unmet, lapsed }: Basis): string {
  const facts = rule.allow ? unmet.map(({ fact }) => fact) : Object.keys(rule.when ?? {});
  const fact = facts.find((name) => lapsed?.[name]);
  if (fact === undefined) return '';
  const value = isPlural(fact) ? `One ${nounOf(fact)}` : `The value of ${fact}`;
  return ` ${value} came from a trusted field of ${lapsed?.[fact]}, but lost that trust because that call's own arguments were untrusted.`;
}

function reasonOf(basis: Basis, tool: string, asking: boolean): string {
  const own = basis.rule.reason?.trimEnd().replace(/(?<!\p{Sentence_Terminal})$/u, '.');
  const sentence = `Rule ${basis.id} of ${basis.layer} ${claimOf(basis, tool, asking)}.${lapseOf(basis)}`;
  return printable(own ? `${own} ${sentence}` : sentence);
}

/** One approver or admin, within the usual time. */
export function plainRequirement(rule: string, reason: string): Requirement {
  return {
    rule,
    reason,
    roles: ['approver', 'admin'],
    count: 1,
    notOwner: false,
    expiresInMs: limits.defaultApprovalMs,
  };
}

function requirementOf(basis: Basis, tool: string): Requirement {
  const { approvers, expiresIn, allowSimilar } = basis.rule;
  return {
    ...plainRequirement(basis.id, reasonOf(basis, tool, true)),
    ...approvers,
    ...(expiresIn && { expiresInMs: durationMs(expiresIn) }),
    ...(allowSimilar === false && { allowSimilar }),
  };
}

/** A verdict that no rule gave. */
function unruled(verdict: 'allow' | 'deny', reason: string): Verdict {
  return { verdict, reason: printable(reason), requirements: [] };
}

export function verdictOf(
  { verdict, rulings }: Report,
  selections: Selection[],
  tool: string,
  lapsed?: Facts['lapsed'],
): Verdict {
  const layers = selections.flatMap(({ name, rules }, index) => {
    const bases = rulings[index]?.map(({ at, unmet }): Basis => {
      const rule = rules.get(at) as Rule;
      return { id: rule.id ?? `rules[${at}]`, layer: name, rule, unmet, lapsed };
    });
    return bases ? [{ name, bases }] : [];
  });

  if (verdict === 'ask') {
    const requirements = layers.flatMap(({ bases }) => bases).map((basis) => requirementOf(basis, tool));
    const { rule, reason } = requirements[0] as Requirement;
    return { verdict, rule, reason, requirements };
  }
  if (verdict === 'allow') {
    const basis = layers.find(({ bases }) => bases.length > 0)?.bases[0];
    if (!basis) return unruled(verdict, `No rule restricts ${tool}.`);
    return { verdict, rule: basis.id, reason: reasonOf(basis, tool, false), requirements: [] };
  }
  const [{ name, bases }] = layers as [(typeof layers)[number]];
  if (!bases[0]) return unruled(verdict, `No rule of ${name} allows ${tool}.`);
  // Any of these may be the rule that the caller can satisfy, or must also avoid.
  const reasons = bases.slice(0, MAX_REASONS).map((basis) => reasonOf(basis, tool, false));
  return { verdict, rule: bases[0].id, reason: reasons.join(' '), requirements: [] };
}
