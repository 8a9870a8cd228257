// What the identity service is asked, and what the ledger says of people and their tokens.
import Type from 'typebox';
import { Event } from './event.ts';
import { Id, Nothing, Role, Strict, TenantId, Timestamp } from './shapes.ts';
import { IssuedToken, KeySet, SignRequest } from './tokens.ts';

const actor = Type.String();

export const identityCalls = {
  'identity.sign': { request: SignRequest, reply: IssuedToken },
  'identity.keys': { request: Nothing, reply: KeySet },
  'identity.forget-tenant': { request: Strict({ tenant: TenantId }), reply: Nothing },
} as const;

export const identityEvents = [
  Event('token.issued', { actor, tokenId: Id, holder: Type.String(), roles: Type.Array(Role), expiresAt: Timestamp }),
  Event('token.revoked', { actor, tokenId: Type.Optional(Id), holder: Type.Optional(Type.String()) }),
] as const;
