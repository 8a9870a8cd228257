// What passes between the gateway and the workers that run Sluice's own agents.
import Type, { type Static } from 'typebox';
import { Agent, Skill } from './agents.ts';
import { ImagePart, ModelCard } from './models.ts';
import { Workflow } from './plan.ts';
import { AnyJson, AnyObject, Dictionary, Id, Name, Strict, TenantId, Timestamp } from './shapes.ts';

/** What a run is to do. It is fixed when the run opens, so every worker that takes the run is told the same. */
export const Task = Strict({
  /** Of the agent or the workflow. A specialist has none. */
  name: Type.Optional(Name),
  agent: Type.Optional(Agent),
  workflow: Type.Optional(Workflow),
  /** Those that the agent may load. */
  skills: Type.Optional(Dictionary(Name, Skill)),
  /** The agents that it may hand work to, each with its description. */
  delegates: Type.Optional(Dictionary(Name, Type.String())),
  input: Type.Optional(AnyJson),
  images: Type.Optional(Type.Array(ImagePart)),
  /** The sealed run whose conversation it carries on. */
  continues: Type.Optional(Id),
});
export type Task = Static<typeof Task>;

export const Assignment = Strict({
  tenant: TenantId,
  runId: Id,
  request: Type.String(),
  openedAt: Timestamp,
  task: Task,
  models: Type.Array(ModelCard),
});
export type Assignment = Static<typeof Assignment>;

/** One entry of a run's journal. `kind` is in the ledger; `value` is a payload. */
export const Entry = Strict({
  key: Type.String(),
  kind: Type.String(),
  value: AnyJson,
  figures: Type.Optional(AnyObject),
});
export type Entry = Static<typeof Entry>;

export const cognitionCalls = {} as const;
export const cognitionEvents = [] as const;
