// Cases that an agent or a workflow is tried against, with recorded results in place of real tools.

import Type, { type Static } from 'typebox';
import { Expectation, RunChecks, RunVerdict } from './checks.ts';
import { evalLimits } from './eval-limits.ts';
import { Event } from './event.ts';
import type { FieldError, Path } from './problems.ts';
import { AnyJson, AnyObject, Choice, Count, Duration, Id, Label, Name, Sha256, Strict, ToolPattern } from './shapes.ts';

export { evalLimits };

/** A call fits if it has at least these arguments. */
const fitting = { tool: ToolPattern, args: Type.Optional(AnyObject) };

const CallPattern = Strict({ ...fitting, times: Type.Optional(Type.Integer({ minimum: 1 })) });
export type CallPattern = Static<typeof CallPattern>;

function Calls(pattern: Type.TSchema): Type.TOptional<Type.TUnsafe<(string | CallPattern)[]>> {
  // biome-ignore lint/suspicious/noThenProperty: the JSON Schema keyword. Unlike anyOf, it reports only the branch meant.
  const items = { if: { type: 'string' }, then: ToolPattern, else: pattern };
  return Type.Optional(Type.Unsafe({ type: 'array', items, maxItems: evalLimits.results }));
}

export const Recording = Strict({
  ...fitting,
  /** As the agent is given it. `resultJson` is the same as text, for numbers that only text can keep exact. */
  result: Type.Optional(AnyJson),
  resultJson: Type.Optional(Type.String()),
  /** For a call that gets no result. */
  error: Type.Optional(Type.String({ minLength: 1, maxLength: 2000 })),
  state: Type.Optional(Choice(['FAILED', 'UNKNOWN'])),
});
export type Recording = Static<typeof Recording>;

export const EvalCase = Strict({
  name: Label,
  request: Type.Optional(Type.String()),
  input: Type.Optional(AnyJson),
  context: Type.Optional(AnyObject),
  owner: Type.Optional(Label),
  /** False if the request is a stranger's text, as a backend's is. */
  vouch: Type.Optional(Type.Boolean()),
  timeout: Type.Optional(Duration),
  results: Type.Optional(Type.Array(Recording, { maxItems: evalLimits.results })),
  /** Any other call that asks for a person is rejected. */
  approve: Calls(Strict(fitting)),
  expect: Type.Optional(
    Strict({
      state: Type.Optional(Choice(['COMPLETED', 'FAILED'])),
      verdict: Type.Optional(RunVerdict),
      called: Calls(CallPattern),
      notCalled: Calls(Strict(fitting)),
      /** These two are whole lists, so an empty one means none. */
      denied: Calls(CallPattern),
      asked: Calls(CallPattern),
      output: Type.Optional(Expectation),
      checks: Type.Optional(RunChecks),
      maxSteps: Type.Optional(Count),
      maxTokens: Type.Optional(Count),
      maxMoney: Type.Optional(Type.Number({ minimum: 0 })),
    }),
  ),
});
export type EvalCase = Static<typeof EvalCase>;

/** It has exactly one of the two. */
export const Subject = Strict({ agent: Type.Optional(Name), workflow: Type.Optional(Name) });
export type Subject = Static<typeof Subject>;

export const Suite = Strict(
  {
    ...Subject.properties,
    repeat: Type.Optional(Type.Integer({ minimum: 1, maximum: evalLimits.repeat })),
    /** The part of each case's repeats that must pass. */
    passRate: Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum: 1 })),
    cases: Type.Array(EvalCase, { minItems: 1, maxItems: evalLimits.cases }),
  },
  'The cases of one agent or workflow.',
);
export type Suite = Static<typeof Suite>;

export function isPass({ passRate = 1 }: Pick<Suite, 'passRate'>, passed: number, trials: number): boolean {
  return passed / trials >= passRate;
}

export function subjectErrors({ agent, workflow }: Subject, path: Path): FieldError[] {
  const isOne = (agent === undefined) !== (workflow === undefined);
  return isOne ? [] : [{ path, message: 'must have exactly one of agent and workflow' }];
}

export function suiteErrors(suite: Suite, path: Path): FieldError[] {
  const names = suite.cases.map(({ name }) => name);
  const repeated = names.flatMap((name, at) =>
    names.indexOf(name) < at ? { path: [...path, 'cases', at, 'name'], message: `repeats the name ${name}` } : [],
  );
  return [...subjectErrors(suite, path), ...repeated];
}

export const Effort = Strict({ steps: Type.Number(), tokens: Type.Number(), money: Type.Number() });
export type Effort = Static<typeof Effort>;

/** The payload of `eval.graded`. */
export const Grade = Strict({ passed: Type.Boolean(), faults: Type.Array(Type.String()), ...Effort.properties });
export type Grade = Static<typeof Grade>;

/** One run of one case. */
export const TrialView = Strict({ runId: Id, grade: Type.Optional(Grade) });

const actor = Type.String();

export const evalEvents = [
  /** A tenant file that is to be tried, and is not applied. */
  Event('eval.staged', { actor, payloadHash: Sha256 }),
  /** It follows the seal of its run. */
  Event('eval.graded', { runId: Id, passed: Type.Boolean(), payloadHash: Sha256 }),
  /** A file was applied that asks less of this agent or workflow than the last did. */
  Event('eval.requirement_eased', { actor, ...Subject.properties }),
] as const;
