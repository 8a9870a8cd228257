import Type, { type Static } from 'typebox';
import { EffectError } from '../dispatch.ts';
import { ModelCard } from '../models.ts';
import { Page, Strict, Timestamp } from '../shapes.ts';
import type { Operation } from './operation.ts';

export const ModelView = Strict({
  ...ModelCard.properties,
  /** When its health last changed. */
  since: Type.Optional(Timestamp),
  /** Only for those who may read any run's results. */
  lastError: Type.Optional(Strict({ at: Timestamp, ...EffectError.properties })),
});
export type ModelView = Static<typeof ModelView>;

export const modelOperations = {
  listModels: {
    summary: "List the tenant's models, each with its price and its health",
    method: 'GET',
    path: '/v1/models',
    action: 'tool.list',
    response: Page(ModelView),
  },
} as const satisfies Record<string, Operation>;
