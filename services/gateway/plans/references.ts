// How a plan's values refer to other things, and the order that follows from that.
import type { Json, JsonObject } from '#contracts/json';
import { isObject } from '#contracts/json-text';
import { type ExecutionPlan, kindOf, type PlanStep } from '#contracts/plan';
import type { Path } from '#contracts/problems';

/** What a reference may begin with, other than a step's id. */
export const RESERVED = ['input', 'request', 'context', 'item', 'state'];

/** Splitting a text by this puts its references at the odd places. */
export const PLACEHOLDER = /\{\{ *([^{}\s][^{}\n]{0,2000})\}\}/;

export interface Use {
  reference: string;
  path: Path;
  /** It has a default, so it can do without its step. */
  optional?: boolean;
  /** The object that it is written as, if it is. */
  written?: JsonObject;
}

export function isLiteral(value: Json): value is { $literal: Json } {
  return isObject(value) && Object.keys(value).join() === '$literal';
}

export function* usesIn(value: Json | undefined, path: Path = []): Generator<Use> {
  if (typeof value === 'string') {
    for (const [at, part] of value.split(PLACEHOLDER).entries()) if (at % 2) yield { reference: part.trim(), path };
  } else if (isObject(value) && '$from' in value) {
    const reference = typeof value.$from === 'string' ? value.$from : '';
    yield { reference, path, optional: 'default' in value, written: value };
    for (const use of usesIn(value.default, [...path, 'default'])) yield { ...use, optional: true };
  } else if (typeof value === 'object' && value !== null && !isLiteral(value)) {
    for (const [key, member] of Object.entries(value)) yield* usesIn(member, [...path, key]);
  }
}

/** What is filled in to make each of a step's calls. Its keys are the step's own, except that a tool's are its arguments. */
export function templateOf(step: PlanStep): Json {
  const { args = {}, approve, from, request, input, of } = step;
  // Going through JSON drops those that are absent.
  return kindOf(step) === 'tool' ? args : JSON.parse(JSON.stringify({ approve, from, request, input, of }));
}

export function usesOfCalls(step: PlanStep): Use[] {
  return [...usesIn(step.each, ['each']), ...usesIn(templateOf(step), step.tool ? ['args'] : [])];
}

export function usesOfCondition({ when = {} }: PlanStep): Use[] {
  const operands = (value: unknown, path: Path): Use[] =>
    Object.entries(isObject(value as Json) ? (value as JsonObject) : {}).flatMap(([key, member]) =>
      key === '$from' ? [{ reference: member as string, path }] : operands(member, [...path, key]),
    );
  return Object.entries(when).flatMap(([reference, condition]) => [
    { reference, path: ['when', reference] },
    ...operands(condition, ['when', reference]),
  ]);
}

export function rootOf({ reference }: Use): string {
  return reference.split('.', 1)[0] as string;
}

/** The step whose result or state a reference reads, if it reads one. */
export function stepOf({ reference }: Use): string | undefined {
  const [root, name = ''] = reference.split('.') as [string, string?];
  return root === 'state' ? name : RESERVED.includes(root) ? undefined : root;
}

export function stepsOf(uses: Use[]): string[] {
  return [...new Set(uses.flatMap((use) => stepOf(use) ?? []))];
}

/** The steps that must end before this one begins. */
export function waitsOf({ steps, inOrder }: ExecutionPlan, index: number): string[] {
  const step = steps[index] as PlanStep;
  const previous = inOrder ? steps.slice(Math.max(index - 1, 0), index).map(({ id }) => id) : [];
  return [
    ...new Set([...previous, ...(step.after ?? []), ...stepsOf([...usesOfCalls(step), ...usesOfCondition(step)])]),
  ];
}

/**
 * The steps that must have succeeded for this one to run, and those that may also have been skipped. A step whose
 * state the condition tests is in neither list: the condition says what is wanted of it.
 */
export function needsOf(step: PlanStep): { succeeded: string[]; unfailed: string[] } {
  const tests = usesOfCondition(step);
  const tested = stepsOf(tests.filter((use) => rootOf(use) === 'state'));
  const results = [...usesOfCalls(step), ...tests].filter((use) => !use.optional && rootOf(use) !== 'state');
  const untested = (ids: string[]): string[] => ids.filter((id) => !tested.includes(id));
  return { succeeded: untested(stepsOf(results)), unfailed: untested(step.after ?? []) };
}
