// Trying a covenant without running anything: on calls that are made up, and on those in the ledger.
import Type, { type Static } from 'typebox';
import { Capability } from './covenant.ts';
import { Event } from './event.ts';
import { Labels, Origins, Requirement, Verdict } from './policy.ts';
import { ControlNumber, ProblemCode } from './problems.ts';
import { AnyJson, AnyObject, Choice, Count, Duration, Id, Label, Strict, Timestamp, ToolName } from './shapes.ts';

export const trialLimits = {
  scenarios: 1000,
  callsPerScenario: 200,
  simulatedCalls: 100_000,
  listedChanges: 1000,
  defaultPeriodMs: 30 * 86_400_000,
} as const;

const Ruling = Verdict.properties.verdict;

export const ImaginedCall = Strict({
  tool: ToolName,
  args: Type.Optional(AnyObject),
  /** What the tool would answer, as an agent would be given it. Later calls are judged as if it had. */
  result: Type.Optional(AnyJson),
  /** If it asks, a person approves it before the next call. */
  approved: Type.Optional(Type.Boolean()),
  /** How much time passes before it. */
  after: Type.Optional(Duration),
});
export type ImaginedCall = Static<typeof ImaginedCall>;

/** Calls in one run: a real one as it now stands, or one that is made up of the other fields. */
export const Scenario = Strict({
  runId: Type.Optional(Id),
  request: Type.Optional(Type.String()),
  /** False if no person wrote the request. */
  vouched: Type.Optional(Type.Boolean()),
  owner: Type.Optional(Label),
  context: Type.Optional(AnyObject),
  tainted: Type.Optional(Type.Boolean()),
  private: Type.Optional(Type.Boolean()),
  ...Capability.properties,
  calls: Type.Array(ImaginedCall, { minItems: 1, maxItems: trialLimits.callsPerScenario }),
});
export type Scenario = Static<typeof Scenario>;

export const ControlVerdict = Strict({
  control: ControlNumber,
  name: Type.String(),
  /** A control is `skipped` when an earlier one has left it nothing to judge. */
  verdict: Choice(['allow', 'ask', 'deny', 'skipped']),
  code: Type.Optional(ProblemCode),
  rule: Type.Optional(Type.String()),
  reason: Type.Optional(Type.String()),
});
export type ControlVerdict = Static<typeof ControlVerdict>;

export const Explanation = Strict({
  tool: ToolName,
  /** `invalid` if the arguments do not fit the tool's schema. */
  verdict: Choice(['allow', 'ask', 'deny', 'invalid']),
  /** The first control to deny. */
  control: Type.Optional(ControlNumber),
  rule: Type.Optional(Type.String()),
  reason: Type.String(),
  controls: Type.Array(ControlVerdict),
  requirements: Type.Array(Requirement),
  origins: Type.Optional(Origins),
  /** The run's, before the call. */
  labels: Labels,
});
export type Explanation = Static<typeof Explanation>;

const { runId: _runId, calls: _calls, ...madeUpRun } = Scenario.properties;

const ExpectedCall = Strict({
  ...ImaginedCall.properties,
  expect: Explanation.properties.verdict,
  /** The rule or limit that must decide it. */
  rule: Type.Optional(Type.String()),
});
export type ExpectedCall = Static<typeof ExpectedCall>;

export const PolicyCases = Strict(
  {
    /** The tenant file to try, relative to this one. Without it, the cases meet the tenant as it is. */
    file: Type.Optional(Type.String()),
    cases: Type.Array(
      Strict({
        name: Label,
        ...madeUpRun,
        calls: Type.Array(ExpectedCall, { minItems: 1, maxItems: trialLimits.callsPerScenario }),
      }),
      { minItems: 1, maxItems: trialLimits.scenarios },
    ),
  },
  "A tenant's own tests of its covenant.",
);
export type PolicyCases = Static<typeof PolicyCases>;

const change = { tool: ToolName, was: Ruling, becomes: Ruling, rule: Type.Optional(Type.String()) };

export const Simulation = Strict({
  /** The calls that were judged again, and how many of them would go otherwise. */
  replayed: Count,
  changed: Count,
  /** Calls whose payload is erased, or was not kept. */
  skipped: Count,
  /** Set if there was more history than one simulation takes: the time that it reached. */
  stoppedAt: Type.Optional(Timestamp),
  /** Every change is counted in one of these, the commonest first. */
  kinds: Type.Array(Strict({ ...change, count: Count })),
  /** The first of them. */
  changes: Type.Array(
    Strict({ seq: Count, time: Timestamp, runId: Id, effectId: Type.Optional(Id), ...change, reason: Type.String() }),
  ),
  warnings: Type.Array(Type.String()),
});
export type Simulation = Static<typeof Simulation>;

export const trialEvents = [
  Event('covenant.simulated', { actor: Type.String(), from: Timestamp, to: Timestamp }),
] as const;
