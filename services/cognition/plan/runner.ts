// The one step runner, for workflows and for a model's plans. It decides nothing: the gateway says whether a step runs,
// with what, and how it ended. So it can be run again from the start, whatever order its steps finished in.
import { checkLimits } from '#contracts/checks';
import type { Json } from '#contracts/json';
import type { InputOf } from '#contracts/operations';
import {
  APPROVAL_TOOL,
  delegationOf,
  type ExecutionPlan,
  kindOf,
  type PlanStep,
  type PlanView,
  planLimits,
  type StepCall,
} from '#contracts/plan';
import { Problem } from '#contracts/problems';
import { outcomeOf } from '../loop/outcome.ts';
import { RunFailure, type Work } from '../work.ts';
import { extract } from './extract.ts';

/** What one call came to, as the worker saw it. */
interface Made {
  /** For the model that writes the answer. */
  text?: string;
  fault?: string;
  value?: Json;
  /** An effect that succeeded. */
  cite?: string;
}

export interface Ran {
  view: PlanView;
  /** By step. */
  made: Map<string, Made[]>;
}

async function make(work: Work, step: PlanStep, call: StepCall): Promise<Made> {
  const { key, args } = call;
  switch (kindOf(step)) {
    case 'tool':
    case 'approve': {
      const called = await work.call(key, step.tool ?? APPROVAL_TOOL, args);
      const { text } = outcomeOf(called);
      if (called.state === 'SUCCEEDED') return { text, cite: step.tool && called.effectId };
      return { text, fault: called.state === 'DENIED' ? called.reason : text };
    }
    case 'agent':
    case 'workflow': {
      const child = await work.delegate(key, delegationOf(step, args));
      if (child.state === 'COMPLETED') return { text: JSON.stringify(child.output ?? null) };
      return { fault: child.state === 'DENIED' ? child.reason : (child.failure ?? `Its run is ${child.state}.`) };
    }
    case 'extract':
      return extract(work, step, call).then(
        (value) => ({ value, text: JSON.stringify(value) }),
        (error: unknown) => (error instanceof RunFailure ? { fault: error.message } : Promise.reject(error)),
      );
    // The gateway has it judged as the step is closed.
    case 'check':
      return {};
  }
}

/** The gateway answers `checking` when a check's calls outlast its wait. */
function close(work: Work, input: Partial<InputOf<'closeStep'>>): Promise<unknown> {
  return work
    .operate('closeStep', input)
    .catch((error: unknown) =>
      error instanceof Problem && error.code === 'checking' ? close(work, input) : Promise.reject(error),
    );
}

/** Asks the gateway, or recalls what it answered. */
type Learn = <Answer>(key: string, ask: () => Promise<Answer>) => Promise<Answer>;

async function runStep(work: Work, step: PlanStep, learn: Learn): Promise<Made[]> {
  const params = { runId: work.runId, step: step.id };
  const { state, calls } = await learn(`open/${step.id}`, () => work.operate('openStep', { params }));
  const made = await Promise.all(calls.map((call) => make(work, step, call)));
  if (state !== 'RUNNING') return made;
  const fault = made
    .find((each) => each.fault)
    ?.fault?.slice(0, planLimits.faultLength)
    .toWellFormed();
  const values = step.extract && !fault ? made.map(({ value }) => value as Json) : undefined;
  await learn(`close/${step.id}`, () => close(work, { params, body: { fault, values } }));
  return made;
}

/**
 * Runs the plan that the run is under. Each step begins as soon as those that it waits for have ended. The gateway
 * answers only for the newest plan, so for one that may be replaced, its answers are journalled under `key`.
 */
export async function runSteps(work: Work, key?: string): Promise<Ran> {
  const learn: Learn = (name, ask) => (key ? work.once(`${key}/${name}`, 'step', ask) : ask());
  const read = (): Promise<PlanView> => work.operate('getPlan', { params: { runId: work.runId } });
  const { plan, steps } = await learn('before', read);
  const begun = new Map<string, Promise<Made[]>>();

  function run(id: string): Promise<Made[]> {
    const index = steps.findIndex((step) => step.id === id);
    const step = (plan as ExecutionPlan).steps[index] as PlanStep;
    const made =
      begun.get(id) ?? Promise.all(steps[index]?.waitsFor.map(run) ?? []).then(() => runStep(work, step, learn));
    begun.set(id, made);
    return made;
  }

  const made = new Map(await Promise.all(steps.map(async ({ id }) => [id, await run(id)] as const)));
  return { view: await learn('after', read), made };
}

export function citesOf({ view, made }: Ran): string[] {
  return view.steps
    .flatMap(({ id }) => made.get(id)?.flatMap(({ cite }) => cite ?? []) ?? [])
    .slice(-checkLimits.cites);
}

export function failureOf({ steps, failedAt }: PlanView): string | undefined {
  const step = steps.find(({ id }) => id === failedAt);
  return step && `The plan stopped at step ${step.id}, which is ${step.state}. ${step.fault}`;
}
