import Type from 'typebox';
import { SecretSummary } from '../dispatch.ts';
import { limits } from '../limits.ts';
import { Name, Nothing, Page, Strict } from '../shapes.ts';

import type { Operation } from './operation.ts';

const ofSecret = Strict({ name: Name });

export const secretOperations = {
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
} as const satisfies Record<string, Operation>;
