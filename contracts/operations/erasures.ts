import { ErasureRequest, ErasureView } from '../erasure.ts';
import { Page, Strict } from '../shapes.ts';
import { byId, type Operation, paging } from './operation.ts';

export const erasureOperations = {
  erasePerson: {
    summary: 'Begin to erase an owner or a subject, for good',
    method: 'POST',
    path: '/v1/erasures',
    action: 'person.erase',
    body: ErasureRequest,
    status: 202,
    response: ErasureView,
  },
  getErasure: {
    summary: 'Show how far an erasure has come',
    method: 'GET',
    path: '/v1/erasures/:id',
    action: 'person.erase',
    params: byId,
    response: ErasureView,
  },
  listErasures: {
    summary: 'List erasures, newest first',
    method: 'GET',
    path: '/v1/erasures',
    action: 'person.erase',
    query: Strict(paging),
    response: Page(ErasureView),
  },
} as const satisfies Record<string, Operation>;
