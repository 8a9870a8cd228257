// The part of a layer that concerns one tool, and what it needs to know about a call.
import { type Condition, namesTool, type Reference, type Rule } from '#contracts/covenant';
import type { Layer } from '#contracts/policy';

export type Operator = Exclude<keyof Condition, 'not'>;
export type Operand = Required<Condition>[Operator];

/** One operator applied to one fact. */
export interface Test {
  fact: string;
  operator: Operator;
  operand: Operand;
}

interface RuleInput {
  at: number;
  when: Record<string, Condition>;
  otherwise?: 'ask';
}

/** A layer as policies/layers.rego reads it. */
type LayerInput = Pick<Layer, 'unnamed'> & Record<'deny' | 'ask' | 'allow', RuleInput[]>;

/** How much of a fact is read: that it is there, its value if a scalar, its members if a list, or its origins. */
export type Reading = 'presence' | 'value' | 'members' | 'origins';

export interface Selection {
  name: string;
  /** The rules that name the tool, by their position in the layer. */
  rules: Map<number, Rule>;
  input: LayerInput;
  /** The length of `input` as JSON. */
  inputLength: number;
  tests: Test[];
  reads: Record<Reading, Set<string>>;
}

export function isReference(operand: Operand): operand is Reference {
  return typeof operand === 'object' && operand !== null && '$from' in operand;
}

/** Every test in a condition, negated or not. */
export function testsOf(fact: string, { not, ...operands }: Condition): Test[] {
  const tests = Object.entries(operands).map(([operator, operand]) => ({ fact, operator, operand }) as Test);
  return not ? [...tests, ...testsOf(fact, not)] : tests;
}

function readsOf(tests: Test[]): Selection['reads'] {
  const reads: Selection['reads'] = { presence: new Set(), value: new Set(), members: new Set(), origins: new Set() };
  for (const { fact, operator, operand } of tests) {
    reads[operator === 'exists' ? 'presence' : operator === 'origin' ? 'origins' : 'value'].add(fact);
    if (isReference(operand)) reads[operator === 'in' ? 'members' : 'value'].add(operand.$from);
  }
  return reads;
}

export function select(layer: Layer, tool: string): Selection {
  const rules = new Map<number, Rule>();
  const input: LayerInput = { unnamed: layer.unnamed, deny: [], ask: [], allow: [] };
  const tests: Test[] = [];
  for (const [at, rule] of layer.rules.entries()) {
    const effect = rule.deny ? 'deny' : rule.ask ? 'ask' : 'allow';
    if (!namesTool(rule[effect], tool) || namesTool(rule.except, tool)) continue;
    const { when = {}, otherwise } = rule;
    rules.set(at, rule);
    input[effect].push({ at, when, otherwise });
    tests.push(...Object.entries(when).flatMap(([fact, condition]) => testsOf(fact, condition)));
  }
  return { name: layer.name, rules, input, inputLength: JSON.stringify(input).length, tests, reads: readsOf(tests) };
}
