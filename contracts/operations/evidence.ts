import Type from 'typebox';
import { Checkpoint, ConsistencyQuery, Proof } from '../ledger.ts';
import { AnyObject, Count, Form, Id, Label, Page, Strict } from '../shapes.ts';

import { type Operation, paging } from './operation.ts';

export const Moment = Form(
  '^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?(Z|[+-]\\d\\d:\\d\\d))?$',
  'a date such as 2027-03-01, or a time with its zone such as 2027-03-01T09:00Z',
);
const evidenceFilter = {
  runId: Type.Optional(Id),
  subject: Type.Optional(Type.String({ minLength: 1 })),
  from: Type.Optional(Moment),
  to: Type.Optional(Moment),
};

export const evidenceOperations = {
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
