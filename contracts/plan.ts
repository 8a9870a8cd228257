// An execution plan: steps that refer to earlier results. A model writes one from a request, and a person as a workflow.
import Type, { type Static } from 'typebox';
import { RunChecks } from './checks.ts';
import { AnyObject, Strict } from './shapes.ts';

export const ExecutionPlan = Strict({ steps: Type.Array(AnyObject) });
export type ExecutionPlan = Static<typeof ExecutionPlan>;

export const Workflow = Strict({
  description: Type.Optional(Type.String()),
  /** The schema of its input. */
  input: Type.Optional(AnyObject),
  ...ExecutionPlan.properties,
  checks: Type.Optional(RunChecks),
});
export type Workflow = Static<typeof Workflow>;

export const planEvents = [] as const;
