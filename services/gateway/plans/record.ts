// What the gateway keeps of a run's plan: its progress in the run's row, and all that has text in payloads.
import { canonical, type Json, type JsonObject } from '#contracts/json';
import type { ExecutionPlan, PlanStep, PlanView, StepEnding } from '#contracts/plan';
import type { Origins } from '#contracts/policy';
import { notFound } from '#contracts/problems';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { waitsOf } from './references.ts';
import type { Sources } from './value.ts';

export interface PlanRow {
  /** 0 until a plan is accepted. */
  revision: number;
  /** Its `plan.accepted` event. */
  seq?: number;
  /** An agent's own model, which it may call at any time. */
  model?: string;
  /** How many messages the run has had, how many of them its author had read, and how many answers had been refuted. */
  said: number;
  heard: number;
  refuted: number;
  /** The place of the step that stopped it. */
  failedAt?: number;
  /** In the plan's order. */
  steps: StepRow[];
}

export interface StepRow {
  state: 'PENDING' | 'RUNNING' | StepEnding;
  /** Some of it was done, or may have been. */
  acted?: true;
  openedSeq?: number;
  closedSeq?: number;
}

/** The payload of `plan.accepted`. */
export interface Accepted {
  plan: ExecutionPlan;
  author: PlanView['author'];
  inputSources: Sources;
}

/** A call that a step may make. `id` is that of the effect, or of the child run, that its key names. */
export interface PlannedCall {
  id: string;
  key: string;
  args: JsonObject;
  origins: Origins;
}

/** A recorded outcome, and the fields of it that are trusted. */
export interface RecordedResult {
  seq: number;
  kind?: string;
  trusted: string[];
}

/** The payload of `plan.step_closed`. A step has one result for each of its calls, or none at all. */
export interface Closing {
  fault?: string;
  results?: (RecordedResult | { value: Json })[];
}

export type PlannedRun = RunRow & { plan: PlanRow & { seq: number } };

export function plannedRun(state: TenantState, runId: string): PlannedRun {
  const run = state.runs.get(runId);
  if (run.plan?.seq === undefined) throw notFound(`plan for run ${runId}`);
  return run as PlannedRun;
}

export function acceptedOf(state: TenantState, { plan }: PlannedRun): Accepted {
  return state.document(plan.seq, ({ text }) => JSON.parse(text));
}

/** One step of a run's plan, as it stands. */
export interface Place {
  run: PlannedRun;
  index: number;
  step: PlanStep;
  row: StepRow;
}

export function placesOf(state: TenantState, run: PlannedRun): Place[] {
  return acceptedOf(state, run).plan.steps.map((step, index) => ({
    run,
    index,
    step,
    row: run.plan.steps[index] as StepRow,
  }));
}

export function placeOf(state: TenantState, runId: string, stepId: string): Place {
  const place = placesOf(state, plannedRun(state, runId)).find(({ step }) => step.id === stepId);
  if (!place) throw notFound(`step ${stepId} in the plan`);
  return place;
}

export function callsOf(state: TenantState, { openedSeq }: StepRow): PlannedCall[] {
  return openedSeq === undefined ? [] : state.document(openedSeq, ({ text }) => JSON.parse(text));
}

export function closingOf(state: TenantState, { closedSeq }: StepRow): Closing {
  return closedSeq === undefined ? {} : state.document(closedSeq, ({ text }) => JSON.parse(text));
}

/** The steps that acted, and all that they waited for. A later plan that has them does not do them again. */
export function keptOf(state: TenantState, run: PlannedRun): Place[] {
  const places = placesOf(state, run);
  const kept = new Set(places.filter(({ row }) => row.acted));
  for (const { index } of kept) {
    const waits = waitsOf(acceptedOf(state, run).plan, index);
    for (const place of places) if (waits.includes(place.step.id) && hasEnded(place.row)) kept.add(place);
  }
  return [...kept];
}

export function hasEnded({ state }: StepRow): boolean {
  return state !== 'PENDING' && state !== 'RUNNING';
}

export function stateOf({ failedAt, heard, said, steps }: PlanRow): PlanView['state'] {
  if (heard < said) return 'SUPERSEDED';
  if (failedAt !== undefined) return 'FAILED';
  return steps.every(hasEnded) ? 'SUCCEEDED' : 'RUNNING';
}

export function updatePlan(state: TenantState, runId: string, changes: Partial<PlanRow>): void {
  state.runs.update(runId, { plan: { ...(state.runs.get(runId).plan as PlanRow), ...changes } });
}

export function updateStep(state: TenantState, { run, index }: Place, changes: Partial<StepRow>): void {
  const { steps } = plannedRun(state, run.id).plan;
  updatePlan(state, run.id, { steps: steps.with(index, { ...(steps[index] as StepRow), ...changes }) });
}

export function isSame(one: unknown, other: unknown): boolean {
  return canonical(one) === canonical(other);
}
