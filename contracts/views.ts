// The projection model: what a client is shown. A field that a viewer may not see is absent.
import Type, { type Static } from 'typebox';
import { allowanceTerms } from './allowances.ts';
import { Ruling, RunVerdict } from './checks.ts';
import { Access } from './connectors/tool-settings.ts';
import { Capability, Limit } from './covenant.ts';
import { EffectError, Progress, Spending } from './dispatch.ts';
import { RunKind, StopReason } from './events.ts';
import { Labels, Origins, Requirement, Told } from './policy.ts';
import { ControlNumber, FieldError, ProblemCode } from './problems.ts';
import {
  AnyJson,
  AnyObject,
  Choice,
  Count,
  Id,
  Name,
  Sha256,
  Strict,
  TenantId,
  Timestamp,
  ToolName,
} from './shapes.ts';

export const RunState = Choice([
  'RUNNING',
  'AWAITING_APPROVAL',
  'FINISHING',
  'FAILING',
  'CANCELLING',
  'COMPLETED',
  'FAILED',
  'CANCELLED',
]);
export type RunState = Static<typeof RunState>;

/** Some of its content was erased. A text that was is empty, and any other such field is absent or empty. */
const erased = Type.Optional(Type.Literal(true));

/** Of a run and all its descendants, so far. `estimated` if any part of it is. */
export const RunCost = Strict({
  money: Type.Number({ minimum: 0 }),
  tokens: Count,
  estimated: Spending.properties.estimated,
});
export type RunCost = Static<typeof RunCost>;

export const RunView = Strict({
  id: Id,
  state: RunState,
  kind: RunKind,
  eval: Type.Optional(Type.Literal(true)),
  request: Type.String(),
  owner: Type.String(),
  openedBy: Type.String(),
  parentId: Type.Optional(Id),
  project: Type.Optional(Name),
  labels: Labels,
  ...Capability.properties,
  context: Type.Optional(AnyObject),
  output: Type.Optional(AnyJson),
  /** Of its last answer, once it has given one. */
  verdict: Type.Optional(RunVerdict),
  ruling: Type.Optional(Ruling),
  /** Why a hosted run could not go on. */
  failure: Type.Optional(Type.String()),
  stopReason: Type.Optional(StopReason),
  /** Sluice's own workers do its thinking: as this agent, this workflow or, with neither, a specialist. */
  hosted: Type.Optional(Type.Literal(true)),
  agent: Type.Optional(Name),
  workflow: Type.Optional(Name),
  /** The runs before and after it in a conversation. */
  continues: Type.Optional(Id),
  continuedBy: Type.Optional(Id),
  /** How many messages its agent has not been given. */
  unheard: Type.Optional(Count),
  cost: Type.Optional(RunCost),
  /** Whether the viewer may cancel it, and that would still change something. */
  canCancel: Type.Boolean(),
  openedAt: Timestamp,
  expiresAt: Timestamp,
  cancelRequestedAt: Type.Optional(Timestamp),
  sealedAt: Type.Optional(Timestamp),
  erased,
});
export type RunView = Static<typeof RunView>;

export const EffectState = Choice(['AWAITING_APPROVAL', 'DENIED', 'ADMITTED', 'SUCCEEDED', 'FAILED', 'UNKNOWN']);
export type EffectState = Static<typeof EffectState>;

export const Denial = Strict({
  control: ControlNumber,
  code: ProblemCode,
  reason: Type.String(),
  rule: Type.Optional(Type.String()),
  retryAfterSeconds: Type.Optional(Count),
});
export type Denial = Static<typeof Denial>;

export const EffectView = Strict({
  id: Id,
  runId: Id,
  tool: ToolName,
  state: EffectState,
  /** Unless it is a model's, the call was not really made. */
  eval: Type.Optional(Type.Literal(true)),
  proposedAt: Timestamp,
  covenantVersion: Count,
  rule: Type.Optional(Type.String()),
  /** Why a person must approve. */
  reason: Type.Optional(Type.String()),
  approvalId: Type.Optional(Id),
  progress: Type.Optional(Progress),
  cost: Type.Optional(Spending),
  result: Type.Optional(Type.Unknown()),
  error: Type.Optional(EffectError),
  /** Why a parked call will never run. */
  denial: Type.Optional(Denial),
  resolvedBy: Type.Optional(Type.String()),
  /** Its result or error was erased. */
  erased,
});
export type EffectView = Static<typeof EffectView>;

export const ConnectionView = Strict({
  id: Id,
  owner: Type.String(),
  /** What the client calls itself. Nobody has checked it. */
  name: Type.String(),
  connectedAt: Timestamp,
  /** When it ends, unless it is used first. */
  expiresAt: Timestamp,
  run: Strict({ id: Id, state: RunState, labels: Labels }),
});
export type ConnectionView = Static<typeof ConnectionView>;

export const AllowanceView = Strict({
  id: Id,
  ...allowanceTerms,
  grantedBy: Type.Optional(Type.Array(Type.String())),
});
export type AllowanceView = Static<typeof AllowanceView>;

export const ApprovalState = Choice(['PENDING', 'APPROVED', 'REJECTED', 'LAPSED']);
export type ApprovalState = Static<typeof ApprovalState>;

export const ApprovalView = Strict({
  id: Id,
  runId: Id,
  state: ApprovalState,
  approvedSetHash: Sha256,
  summary: Type.String(),
  /** The request of the run that a person or backend opened. */
  request: Type.String(),
  /** Whether a person wrote that request. */
  vouched: Type.Boolean(),
  /** The run's, as they are now. */
  owner: Type.String(),
  labels: Labels,
  requirements: Type.Array(Requirement),
  /** For each requirement, how many people's approvals count towards it. */
  tally: Type.Array(Count),
  requestedAt: Timestamp,
  expiresAt: Timestamp,
  votes: Type.Array(
    Strict({
      subject: Type.Optional(Type.String()),
      decision: Choice(['approve', 'reject']),
      at: Timestamp,
      reason: Type.Optional(Type.String()),
    }),
  ),
  canApprove: Type.Boolean(),
  /** Whether a vote for it may also allow similar calls. */
  canAllowSimilar: Type.Boolean(),
  erased,
  /** The allowance that its approvers made with it, while that is in force. */
  allowance: Type.Optional(AllowanceView),
  /** With `toolHash` and `salt`, a client can work out `approvedSetHash` from what it shows. */
  calls: Type.Array(
    Strict({
      effectId: Id,
      tool: ToolName,
      /** The tool's own words for what it does, unless it has changed since the call was proposed. */
      description: Type.Optional(Type.String()),
      toolHash: Sha256,
      salt: Type.String(),
      /** In place of the salt, for a model call whose prompt is withheld. */
      payloadHash: Type.Optional(Sha256),
      args: AnyObject,
      origins: Origins,
      told: Type.Optional(Told),
      state: EffectState,
    }),
  ),
});
export type ApprovalView = Static<typeof ApprovalView>;

export const ToolView = Strict({
  name: ToolName,
  description: Type.Optional(Type.String()),
  input: AnyObject,
  access: Access,
  idempotent: Type.Boolean(),
});
export type ToolView = Static<typeof ToolView>;

export const TenantStatus = Strict({
  tenant: TenantId,
  version: Count,
  covenantVersion: Count,
  suspended: Type.Boolean(),
  template: Type.Optional(Strict({ name: Name, version: Count })),
  /** Rules and limits that name a tool or an argument that does not exist. */
  warnings: Type.Array(FieldError),
  connectors: Type.Array(
    Strict({ name: Name, ready: Type.Boolean(), tools: Count, warnings: Type.Array(Type.String()) }),
  ),
});
export type TenantStatus = Static<typeof TenantStatus>;

export const Usage = Strict({
  runs: Count,
  admitted: Count,
  denied: Count,
  parked: Count,
  /** The cost of the calls whose upstream said that they succeeded, and of model calls however they ended. */
  money: Type.Number(),
  tokens: Count,
  storedBytes: Count,
});
export type Usage = Static<typeof Usage>;

export const TenantUsage = Strict({
  total: Usage,
  /** Only the days on which something happened, in UTC. */
  days: Type.Array(Strict({ day: Type.String({ format: 'date' }), ...Usage.properties })),
  /** The limits that the whole tenant shares, as they stand. */
  limits: Type.Array(
    Strict({
      id: Type.String(),
      tool: Limit.properties.tool,
      sum: Limit.properties.sum,
      window: Limit.properties.window,
      max: Type.Number(),
      used: Type.Number(),
      resetsAt: Type.Optional(Timestamp),
    }),
  ),
});
export type TenantUsage = Static<typeof TenantUsage>;

export const TemplateStatus = Strict({
  template: Name,
  version: Count,
  /** The tenants that extend it, each with why it is still on an earlier version, if it is. */
  tenants: Type.Array(Strict({ tenant: TenantId, failure: Type.Optional(Type.String()) })),
});
export type TemplateStatus = Static<typeof TemplateStatus>;

export const ProjectionModel = Type.Union([RunView, EffectView, ApprovalView]);
