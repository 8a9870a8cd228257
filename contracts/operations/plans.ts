import Type from 'typebox';
import { limits } from '../limits.ts';
import { ExecutionPlan, PlanView, planLimits, StepCall, StepEnding, StepState } from '../plan.ts';
import { AnyJson, Count, Id, Name, Strict } from '../shapes.ts';
import type { Operation } from './operation.ts';

const ofRun = Strict({ runId: Id });
const ofStep = Strict({ runId: Id, step: Name });

export const planOperations = {
  getPlan: {
    summary: "Read a run's plan, and the state of each step",
    method: 'GET',
    path: '/v1/agent-runs/:runId/plan',
    action: 'run.read',
    params: ofRun,
    response: PlanView,
  },
  submitPlan: {
    summary: "Hold one's own run to a plan. Another is accepted only after a message or a refuted answer",
    method: 'PUT',
    path: '/v1/agent-runs/:runId/plan',
    action: 'run.work',
    params: ofRun,
    body: Strict({
      plan: ExecutionPlan,
      /** How many of the run's messages its author had read. By default, all. */
      heard: Type.Optional(Count),
    }),
    response: PlanView,
  },
  openStep: {
    summary: 'Begin a step whose turn has come, and learn its calls',
    method: 'POST',
    path: '/v1/agent-runs/:runId/plan/steps/:step/open',
    action: 'run.work',
    params: ofStep,
    response: Strict({ state: StepState, calls: Type.Array(StepCall) }),
  },
  closeStep: {
    summary: 'End a step. Its state follows from what the gateway recorded of its calls',
    method: 'POST',
    path: '/v1/agent-runs/:runId/plan/steps/:step/close',
    action: 'run.work',
    params: ofStep,
    body: Strict({
      /** Why a call was not made. */
      fault: Type.Optional(Type.String({ maxLength: planLimits.faultLength })),
      /** What an `extract` step found, for each of its calls. */
      values: Type.Optional(Type.Array(AnyJson, { maxItems: planLimits.items })),
    }),
    maxBodyBytes: limits.argumentBytes,
    response: Strict({ state: StepEnding }),
  },
  getPlanOutput: {
    summary: 'Fill in the output of a plan that has succeeded',
    method: 'GET',
    path: '/v1/agent-runs/:runId/plan/output',
    action: 'run.work',
    params: ofRun,
    response: Strict({ output: AnyJson }),
  },
} as const satisfies Record<string, Operation>;
