import Type from 'typebox';
import { Duration, Id, Label, Nothing, Strict, TenantRole } from '../shapes.ts';
import { IssuedToken } from '../tokens.ts';

import type { Operation } from './operation.ts';

export const accessOperations = {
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
} as const satisfies Record<string, Operation>;
