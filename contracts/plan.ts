// An execution plan: steps that refer to earlier results. A model writes one from a request, and a person as a workflow.
import Type, { type Static } from 'typebox';
import { RunChecks } from './checks.ts';
import type { Delegation } from './cognition.ts';
import { Capability, ConditionOn, Rule } from './covenant.ts';
import { Event } from './event.ts';
import type { JsonObject } from './json.ts';
import { AnyJson, AnyObject, Choice, Count, Dictionary, Form, Id, Name, Sha256, Strict, ToolName } from './shapes.ts';

export const planLimits = {
  steps: 100,
  planBytes: 256 * 1024,
  defaultItems: 50,
  /** Of one fan-out, and also of one approval. */
  items: 200,
  /** Of the earlier results that one step may read. */
  readBytes: 64 * 2 ** 20,
  /** How often a model is asked again for a plan, or a value, that is not valid. */
  repairs: 2,
  faultLength: 2000,
} as const;

/** What an approval step calls. The gateway answers it itself, and no connector can have such a name. */
export const APPROVAL_TOOL = '$plan.approve';

export const Reference = Form(
  '^[A-Za-z0-9][A-Za-z0-9_-]{0,63}(\\.[^.\\u0000-\\u001f]{1,100}){0,16}$',
  'a reference, such as order.body.customer.email',
);

const Text = Type.Optional(Type.String({ minLength: 1 }));

/** It has exactly one of the keys in `stepKinds`. In any value, `{$from: REFERENCE}` and `{{REFERENCE}}` are filled in. */
export const PlanStep = Strict({
  id: Name,
  description: Type.Optional(Type.String({ maxLength: 1000 })),
  after: Type.Optional(Type.Array(Name, { maxItems: planLimits.steps })),
  when: Type.Optional(Dictionary(Reference, ConditionOn(Reference), 32)),
  /** A list. The step is done once for each `item` in it. */
  each: Type.Optional(AnyJson),
  maxItems: Type.Optional(Type.Integer({ minimum: 1, maximum: planLimits.items })),
  onFailure: Type.Optional(Choice(['stop', 'continue'])),

  tool: Type.Optional(ToolName),
  args: Type.Optional(AnyObject),

  /** The question that a person must say yes to. */
  approve: Text,
  approvers: Rule.properties.approvers,
  expiresIn: Rule.properties.expiresIn,

  /** What a model with no tools is to find in `from`. */
  extract: Text,
  from: Type.Optional(AnyJson),
  schema: Type.Optional(AnyObject),
  model: Type.Optional(Name),

  agent: Type.Optional(Name),
  workflow: Type.Optional(Name),
  request: Text,
  input: Type.Optional(AnyJson),
  ...Capability.properties,

  check: Type.Optional(RunChecks),
  of: Type.Optional(AnyJson),
});
export type PlanStep = Static<typeof PlanStep>;

export const stepKinds = ['tool', 'approve', 'extract', 'agent', 'workflow', 'check'] as const;
export type StepKind = (typeof stepKinds)[number];

export function kindOf(step: PlanStep): StepKind {
  return stepKinds.find((kind) => step[kind] !== undefined) as StepKind;
}

export const ExecutionPlan = Strict(
  {
    steps: Type.Array(PlanStep, { maxItems: planLimits.steps }),
    /** Each step waits for the one before it, whatever becomes of that. */
    inOrder: Type.Optional(Type.Boolean()),
    /** With `each`, no two calls share an approval. */
    approvals: Type.Optional(Choice(['together', 'each'])),
    output: Type.Optional(AnyJson),
  },
  'Steps that refer to earlier results. Once it is accepted, its run can do nothing else.',
);
export type ExecutionPlan = Static<typeof ExecutionPlan>;

export const Workflow = Strict({
  description: Type.Optional(Type.String()),
  /** The schema of its input. */
  input: Type.Optional(AnyObject),
  ...ExecutionPlan.properties,
  checks: Type.Optional(RunChecks),
});
export type Workflow = Static<typeof Workflow>;

/** `SKIPPED` by its own condition. `BLOCKED` if what it needs did not succeed, or the plan had stopped. */
const endings = ['SUCCEEDED', 'FAILED', 'DENIED', 'UNKNOWN', 'SKIPPED', 'BLOCKED'] as const;
export const StepEnding = Choice(endings);
export type StepEnding = Static<typeof StepEnding>;
export const StepState = Choice(['PENDING', 'RUNNING', 'AWAITING_APPROVAL', ...endings]);
export type StepState = Static<typeof StepState>;

export const StepView = Strict({
  id: Name,
  kind: Choice(stepKinds),
  /** Of its tool, agent or workflow. */
  name: Type.Optional(Type.String()),
  description: Type.Optional(Type.String()),
  /** The steps that must end before it begins: the edges of the graph. */
  waitsFor: Type.Array(Name),
  state: StepState,
  /** It acted, or a step that acted waited for it. A later revision that has the same step does not do it again. */
  kept: Type.Boolean(),
  effectIds: Type.Array(Id),
  runIds: Type.Array(Id),
  /** Why it did not succeed. This may quote an upstream. */
  fault: Type.Optional(Type.String()),
});
export type StepView = Static<typeof StepView>;

export const PlanView = Strict({
  runId: Id,
  revision: Count,
  author: Choice(['tenant', 'agent']),
  /** A plan is `SUPERSEDED` by a message that its author had not read. */
  state: Choice(['RUNNING', 'SUCCEEDED', 'FAILED', 'SUPERSEDED']),
  /** The step that made it fail. */
  failedAt: Type.Optional(Name),
  /** A workflow's text is not shown to those who may only run it. */
  plan: Type.Optional(ExecutionPlan),
  steps: Type.Array(StepView),
});
export type PlanView = Static<typeof PlanView>;

/** One call of a step, with its references filled in. It is admitted only under this idempotency key. */
export const StepCall = Strict({ key: Type.String(), args: AnyObject });
export type StepCall = Static<typeof StepCall>;

const ofStep = { runId: Id, revision: Count, step: Name, payloadHash: Sha256 };

export const planEvents = [
  Event('plan.accepted', { runId: Id, actor: Type.String(), revision: Count, steps: Count, payloadHash: Sha256 }),
  /** Until the step is closed, these effects may be admitted. */
  Event('plan.step_opened', { ...ofStep, effectIds: Type.Array(Id) }),
  Event('plan.step_closed', { ...ofStep, state: StepEnding }),
] as const;

/** What a step hands to an agent or a workflow, once `args` has its request and input filled in. */
export function delegationOf(step: PlanStep, { request, input }: JsonObject): Delegation {
  const { id, description, agent, workflow, tools, rules, limits } = step;
  const to = agent === undefined ? { workflow: workflow as string } : { agent };
  return { to, request: (request as string | undefined) ?? description ?? id, input, tools, rules, limits };
}
