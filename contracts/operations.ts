// The table of operations: the whole public API. Routes, validation, OpenAPI and the client are all made from it.
import Type, { type Static, type TSchema } from 'typebox';
import { Capability } from './covenant.ts';
import { SecretSummary } from './dispatch.ts';
import { Checkpoint, ConsistencyQuery, Proof } from './ledger.ts';
import { limits } from './limits.ts';
import type { Action } from './policy.ts';
import {
  AnyJson,
  AnyObject,
  Choice,
  Count,
  Duration,
  Form,
  Id,
  Label,
  Name,
  Nothing,
  Page,
  Strict,
  TenantId,
  TenantRole,
  Timestamp,
  ToolName,
} from './shapes.ts';
import { TenantFile } from './tenant-file.ts';
import { IssuedToken } from './tokens.ts';
import {
  ApprovalState,
  ApprovalView,
  EffectState,
  EffectView,
  RunState,
  RunView,
  TenantStatus,
  ToolView,
} from './views.ts';

/** Names the tenant that the operator, whose token has none, is acting in. */
export const TENANT_HEADER = 'sluice-tenant';

export interface Operation {
  summary: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  alias?: string;
  /** What policy decides. A proposal is decided by the gate, and a cancel without policy, so that it always works. */
  action: Action | 'gate' | 'cancel';
  params?: TSchema;
  query?: TSchema;
  body?: TSchema;
  maxBodyBytes?: number;
  idempotencyKey?: 'required' | 'optional';
  status?: number;
  /** The answer is a 202 while its `state` is one of these. */
  acceptedWhile?: readonly string[];
  /** A JSON answer has a schema. A streamed one has a media type. */
  response?: TSchema;
  stream?: 'text/event-stream' | 'application/jsonl';
}

const paging = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: limits.pageItems })),
  cursor: Type.Optional(Form('^[0-9]{1,15}$', 'the nextCursor of an earlier page')),
};
const Moment = Form(
  '^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?(Z|[+-]\\d\\d:\\d\\d))?$',
  'a date such as 2027-03-01, or a time with its zone such as 2027-03-01T09:00Z',
);
const evidenceFilter = {
  runId: Type.Optional(Id),
  subject: Type.Optional(Type.String({ minLength: 1 })),
  from: Type.Optional(Moment),
  to: Type.Optional(Moment),
};

const waiting = Strict({
  /** How many seconds the answer may wait for the effect to settle. */
  wait: Type.Optional(Type.Integer({ minimum: 0, maximum: 60 })),
});
const ofTenant = Strict({ tenant: TenantId });
const ofSecret = Strict({ name: Name });
const ofRun = Strict({ runId: Id });
const byId = Strict({ id: Id });
const Reason = Type.Optional(Type.String({ maxLength: 4000 }));
const Vote = Strict({ approvedSetHash: Type.String({ maxLength: 200 }), reason: Reason });
const RunWithToken = Strict({ ...RunView.properties, token: Type.String() });

export const operations = {
  listTenants: {
    summary: 'List the tenants',
    method: 'GET',
    path: '/v1/tenants',
    action: 'tenant.list',
    response: Page(ofTenant),
  },
  applyTenant: {
    summary: 'Create or update a tenant, atomically',
    method: 'PUT',
    path: '/v1/tenants/:tenant',
    action: 'tenant.apply',
    params: ofTenant,
    body: TenantFile,
    maxBodyBytes: limits.tenantFileBytes,
    response: TenantStatus,
  },
  getTenant: {
    summary: 'Read the tenant file',
    method: 'GET',
    path: '/v1/tenants/:tenant',
    action: 'tenant.read',
    params: ofTenant,
    response: TenantFile,
  },
  getTenantStatus: {
    summary: "Read a tenant's versions and the state of its connectors",
    method: 'GET',
    path: '/v1/tenants/:tenant/status',
    action: 'tenant.read',
    params: ofTenant,
    response: TenantStatus,
  },
  suspendTenant: {
    summary: 'Stop admitting anything for a tenant',
    method: 'POST',
    path: '/v1/tenants/:tenant/suspend',
    action: 'tenant.suspend',
    params: ofTenant,
    response: TenantStatus,
  },
  resumeTenant: {
    summary: 'Lift a suspension',
    method: 'POST',
    path: '/v1/tenants/:tenant/resume',
    action: 'tenant.suspend',
    params: ofTenant,
    response: TenantStatus,
  },
  listTools: {
    summary: "List the tenant's tools",
    method: 'GET',
    path: '/v1/tools',
    action: 'tool.list',
    query: Strict(paging),
    response: Page(ToolView),
  },

  setSecret: {
    summary: 'Set a secret. It can never be read back',
    method: 'PUT',
    path: '/v1/secrets/:name',
    action: 'secret.write',
    params: ofSecret,
    body: Strict({ value: Type.String({ minLength: 1, maxLength: limits.secretBytes }) }),
    response: Nothing,
  },
  deleteSecret: {
    summary: 'Delete a secret',
    method: 'DELETE',
    path: '/v1/secrets/:name',
    action: 'secret.write',
    params: ofSecret,
    response: Nothing,
  },
  listSecrets: {
    summary: 'List secrets by name, with the host that each is bound to',
    method: 'GET',
    path: '/v1/secrets',
    action: 'secret.list',
    response: Page(SecretSummary),
  },

  issueToken: {
    summary: 'Issue an access token to a person, a backend or an agent account',
    method: 'POST',
    path: '/v1/tokens',
    action: 'token.issue',
    body: Strict({
      subject: Label,
      roles: Type.Array(TenantRole, { minItems: 1, maxItems: 6 }),
      expiresIn: Type.Optional(Duration),
    }),
    status: 201,
    response: IssuedToken,
  },
  revokeTokens: {
    summary: 'Revoke one token by its id, or every token issued so far to a subject and their agents',
    method: 'POST',
    path: '/v1/tokens/revoke',
    action: 'token.revoke',
    body: Strict({ id: Type.Optional(Id), subject: Type.Optional(Label) }),
    response: Nothing,
  },

  openRun: {
    summary: 'Open a run for an outside agent',
    method: 'POST',
    path: '/v1/agent-runs',
    action: 'run.open',
    idempotencyKey: 'optional',
    body: Strict({
      request: Type.String(),
      ...Capability.properties,
      expiresAt: Type.Optional(Timestamp),
      onBehalfOf: Type.Optional(Label),
      context: Type.Optional(AnyObject),
      /** A backend's word that the end user wrote the request themselves. */
      vouch: Type.Optional(Type.Boolean()),
    }),
    status: 201,
    response: RunWithToken,
  },
  listRuns: {
    summary: 'List runs, newest first',
    method: 'GET',
    path: '/v1/agent-runs',
    action: 'run.read',
    query: Strict({ ...paging, state: Type.Optional(RunState) }),
    response: Page(RunView),
  },
  getRun: {
    summary: 'Read a run',
    method: 'GET',
    path: '/v1/agent-runs/:runId',
    action: 'run.read',
    params: ofRun,
    response: RunView,
  },
  followRun: {
    summary: "Stream a run's events until it seals. Resumes from Last-Event-ID",
    method: 'GET',
    path: '/v1/agent-runs/:runId/events',
    action: 'run.read',
    params: ofRun,
    query: Strict({ after: Type.Optional(Count) }),
    stream: 'text/event-stream',
  },
  deriveRun: {
    summary: 'Derive a narrower child run',
    method: 'POST',
    path: '/v1/agent-runs/:runId/children',
    action: 'run.derive',
    params: ofRun,
    body: Strict({
      ...Capability.properties,
      request: Type.Optional(Type.String()),
      expiresAt: Type.Optional(Timestamp),
    }),
    status: 201,
    response: RunWithToken,
  },
  finishRun: {
    summary: 'Say that the agent is done',
    method: 'POST',
    path: '/v1/agent-runs/:runId/finish',
    action: 'run.finish',
    params: ofRun,
    body: Strict({ output: Type.Optional(AnyJson) }),
    response: RunView,
  },
  addMessage: {
    summary: 'Add a turn to the request',
    method: 'POST',
    path: '/v1/agent-runs/:runId/messages',
    action: 'run.message',
    params: ofRun,
    body: Strict({ text: Type.String({ minLength: 1, maxLength: 100_000 }), vouch: Type.Optional(Type.Boolean()) }),
    response: RunView,
  },
  renewRunToken: {
    summary: "Renew the agent's token",
    method: 'POST',
    path: '/v1/agent-runs/:runId/token',
    action: 'run.renew',
    params: ofRun,
    response: IssuedToken,
  },
  cancelRun: {
    summary: 'Cancel a run and its children',
    method: 'POST',
    path: '/v1/agent-runs/:runId/cancel',
    alias: '/v1/agent-runs/:runId/cancelar',
    action: 'cancel',
    params: ofRun,
    status: 202,
    response: RunView,
  },
  reopenAccount: {
    summary: 'Let an agent account work again after its standing run was stopped',
    method: 'POST',
    path: '/v1/agent-accounts/:subject/reopen',
    action: 'account.reopen',
    params: Strict({ subject: Label }),
    response: Nothing,
  },

  proposeEffect: {
    summary: 'Propose a call to the gate. Answers 202 while it waits for a person or is still running',
    method: 'POST',
    path: '/v1/effects',
    action: 'gate',
    idempotencyKey: 'required',
    query: waiting,
    acceptedWhile: ['AWAITING_APPROVAL', 'ADMITTED'],
    body: Strict({ tool: ToolName, args: Type.Optional(AnyObject) }),
    // Room for a client that escapes every character outside ASCII.
    maxBodyBytes: 3 * limits.argumentBytes + 1024,
    response: EffectView,
  },
  listEffects: {
    summary: 'List effects, newest first, without their results',
    method: 'GET',
    path: '/v1/effects',
    action: 'effect.read',
    query: Strict({ ...paging, runId: Type.Optional(Id), state: Type.Optional(EffectState) }),
    response: Page(EffectView),
  },
  getEffect: {
    summary: 'Read an effect',
    method: 'GET',
    path: '/v1/effects/:id',
    action: 'effect.read',
    params: byId,
    query: waiting,
    response: EffectView,
  },
  resolveEffect: {
    summary: 'Say what became of an UNKNOWN effect',
    method: 'POST',
    path: '/v1/effects/:id/resolve',
    action: 'effect.resolve',
    params: byId,
    body: Strict({ state: Choice(['SUCCEEDED', 'FAILED']), reason: Reason }),
    response: EffectView,
  },

  listApprovals: {
    summary: 'List approvals, newest first',
    method: 'GET',
    path: '/v1/approvals',
    action: 'approval.read',
    query: Strict({ ...paging, runId: Type.Optional(Id), state: Type.Optional(ApprovalState) }),
    response: Page(ApprovalView),
  },
  getApproval: {
    summary: 'Read an approval',
    method: 'GET',
    path: '/v1/approvals/:id',
    action: 'approval.read',
    params: byId,
    response: ApprovalView,
  },
  approve: {
    summary: 'Approve exactly the calls that hash to approvedSetHash',
    method: 'POST',
    path: '/v1/approvals/:id/approve',
    action: 'approval.decide',
    params: byId,
    body: Vote,
    response: ApprovalView,
  },
  reject: {
    summary: 'Reject an approval',
    method: 'POST',
    path: '/v1/approvals/:id/reject',
    action: 'approval.decide',
    params: byId,
    body: Vote,
    response: ApprovalView,
  },

  listEvents: {
    summary: "List the ledger's events, oldest first",
    method: 'GET',
    path: '/v1/evidence/events',
    action: 'evidence.read',
    query: Strict({ ...paging, ...evidenceFilter, type: Type.Optional(Label) }),
    response: Page(AnyObject),
  },
  getCheckpoint: {
    summary: 'Read a signed checkpoint that covers everything committed, and the verifier key',
    method: 'GET',
    path: '/v1/evidence/checkpoint',
    action: 'evidence.read',
    response: Checkpoint,
  },
  proveInclusion: {
    summary: 'Prove that one event is in the current checkpoint',
    method: 'GET',
    path: '/v1/evidence/events/:seq/proof',
    action: 'evidence.read',
    params: Strict({ seq: Count }),
    response: Strict({ event: AnyObject, ...Proof.properties, ...Checkpoint.properties }),
  },
  proveConsistency: {
    summary: 'Prove that the ledger of one size extends that of another',
    method: 'GET',
    path: '/v1/evidence/consistency',
    action: 'evidence.read',
    query: ConsistencyQuery,
    response: Proof,
  },
  exportEvidence: {
    summary: 'Export the whole ledger, or an excerpt with a proof for each event',
    method: 'GET',
    path: '/v1/evidence/export',
    action: 'evidence.read',
    query: Strict({ ...evidenceFilter, disclose: Type.Optional(Type.Boolean()) }),
    stream: 'application/jsonl',
  },
} as const satisfies Record<string, Operation>;

export type OperationId = keyof typeof operations;

type Part<Id extends OperationId, Key extends string> =
  (typeof operations)[Id] extends Record<Key, infer Schema extends TSchema> ? Static<Schema> : undefined;

export interface InputOf<Id extends OperationId> {
  params: Part<Id, 'params'>;
  query: Part<Id, 'query'>;
  body: Part<Id, 'body'>;
  idempotencyKey?: string;
}

export type ResponseOf<Id extends OperationId> = (typeof operations)[Id] extends { stream: string }
  ? AsyncIterable<string>
  : Part<Id, 'response'>;
