import Type from 'typebox';
import { FeedCursor, FeedFormat, feedLimits } from '../feed.ts';
import { Form, Id, Strict } from '../shapes.ts';
import { evidenceFilter } from './evidence.ts';
import type { Operation } from './operation.ts';

const disclose = Type.Optional(Type.Boolean());
const ARGUMENT = 'args(\\.[^.,]{1,100}){1,10}';

export const auditOperations = {
  getReceipt: {
    summary: 'Export one run and its descendants with proofs, and what the caller may see of their payloads',
    method: 'GET',
    path: '/v1/agent-runs/:runId/receipt',
    action: 'run.read',
    params: Strict({ runId: Id }),
    query: Strict({ disclose }),
    stream: 'application/jsonl',
  },
  exportCsv: {
    summary: 'Export events as CSV that is safe to open in a spreadsheet',
    method: 'GET',
    path: '/v1/evidence/export.csv',
    action: 'evidence.read',
    query: Strict({
      ...evidenceFilter,
      disclose,
      columns: Type.Optional(
        Form(
          `^${ARGUMENT}(,${ARGUMENT}){0,19}$`,
          'up to 20 arguments with commas between, such as args.to,args.amount',
        ),
      ),
    }),
    stream: 'text/csv; charset=utf-8',
  },
  readFeed: {
    summary: 'Read the events after a cursor as log records, waiting for some if asked',
    method: 'GET',
    path: '/v1/evidence/feed',
    action: 'evidence.read',
    query: Strict({
      cursor: Type.Optional(FeedCursor),
      from: evidenceFilter.from,
      format: Type.Optional(FeedFormat),
      limit: Type.Optional(Type.Integer({ minimum: 1, maximum: feedLimits.maxEvents })),
      wait: Type.Optional(Type.Integer({ minimum: 0, maximum: feedLimits.waitSeconds })),
    }),
    stream: 'application/jsonl',
  },
} as const satisfies Record<string, Operation>;
