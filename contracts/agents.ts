// The agents and skills of a tenant file. A definition can narrow what its runs may do, and never widen it.
import Type, { type Static } from 'typebox';
import { RunChecks } from './checks.ts';
import { Capability, type Limit } from './covenant.ts';
import { Routing } from './routing.ts';
import { AnyObject, Choice, Dictionary, Duration, Label, Name, Strict, ToolPattern } from './shapes.ts';

export const agentLimits = {
  defaultTurns: 50,
  maxTurns: 10_000,
  defaultTokens: 2_000_000,
  /** Of its parent's tokens and money. */
  defaultShare: 0.5,
  parallelCalls: 8,
  callsPerTurn: 64,
  toolsPerTurn: 100,
  /** Failures of one call, or answers turned back, in a row. */
  repeats: 3,
  descriptionLength: 4096,
  skillFiles: 500,
  skillBytes: 2 * 2 ** 20,
} as const;

const Description = Type.String({ maxLength: agentLimits.descriptionLength });
const Names = Type.Array(Name, { maxItems: 100, uniqueItems: true });
const Patterns = Type.Array(ToolPattern, { minItems: 1, maxItems: 100 });

const StopHooks = Strict({
  /** The loop ends once a call of one of these succeeds, and that call's result is the answer. */
  after: Type.Optional(Patterns),
  /** The loop may not end until a call of each of these has succeeded. */
  requires: Type.Optional(Patterns),
  /** The run fails as soon as a call of one of these is denied or rejected. */
  ifDenied: Type.Optional(Patterns),
});

export const Agent = Strict({
  description: Type.Optional(Description),
  model: Name,
  mode: Type.Optional(Choice(['loop', 'plan'])),
  instructions: Type.Optional(Type.String()),
  ...Capability.properties,
  ...Routing.properties,
  checks: Type.Optional(RunChecks),
  /** The JSON Schema of its answer. Without one, it answers in words. */
  output: Type.Optional(AnyObject),
  skills: Type.Optional(Names),
  /** Those that it may hand work to. */
  agents: Type.Optional(Names),
  /** Whether it may make up an agent for one job. */
  specialists: Type.Optional(Type.Boolean()),
  /** The part of `maxTokens` and `maxCost` that any one of its sub-agents may spend. */
  share: Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum: 1 })),
  /** If false, it searches its memory only when it chooses to. */
  recall: Type.Optional(Type.Boolean()),
  stop: Type.Optional(StopHooks),
  temperature: Type.Optional(Type.Number({ minimum: 0, maximum: 2 })),
  maxTurns: Type.Optional(Type.Integer({ minimum: 1, maximum: agentLimits.maxTurns })),
  /** For a whole run, with its sub-agents. */
  maxTokens: Type.Optional(Type.Integer({ minimum: 1 })),
  maxCost: Type.Optional(Type.Number({ minimum: 0 })),
  /** The longest that a run may last, with any wait for a person. */
  timeout: Type.Optional(Duration),
});
export type Agent = Static<typeof Agent>;

/** What a `SKILL.md` folder holds. Its `allowed-tools` has no place here, so it can widen nothing. */
export const Skill = Strict({
  description: Description,
  body: Type.String(),
  /** Its other text files, by path. */
  files: Type.Optional(Dictionary(Label, Type.String(), agentLimits.skillFiles)),
});
export type Skill = Static<typeof Skill>;

/** An agent's budget, or a part of it, as limits that the gate holds a run to. */
export function budgetOf({ maxTokens = agentLimits.defaultTokens, maxCost }: Agent, share?: number): Limit[] {
  const limit = (name: string, max: number): Limit =>
    share ? { id: `share of ${name}`, max: max * share } : { id: name, max };
  return [
    { ...limit('maxTokens', maxTokens), tool: 'model.*', sum: 'tokens' },
    ...(maxCost === undefined ? [] : [{ ...limit('maxCost', maxCost), sum: 'money' }]),
  ];
}

export const agentEvents = [] as const;
