import Type, { type Static } from 'typebox';
import {
  ClientId,
  ClientKind,
  Generations,
  identityLimits,
  NewClient,
  Person,
  RegisteredClient,
  Roles,
  ServedTenants,
  TokenKey,
} from '../identity.ts';
import { Duration, Id, Label, Nothing, Page, Strict, Timestamp, ToolPattern } from '../shapes.ts';
import { IssuedToken } from '../tokens.ts';
import { type Operation, paging } from './operation.ts';

export const VisitRequest = Strict(
  { tools: Type.Array(ToolPattern, { minItems: 1, maxItems: 200 }), endsAt: Timestamp },
  "A guest's tools and the end of their visit. Patterns are expanded now, and never again.",
);
export type VisitRequest = Static<typeof VisitRequest>;

const standing = { roles: Roles, visit: Type.Optional(VisitRequest) };
const expiresIn = Type.Optional(Duration);
const bySubject = Strict({ subject: Label });
const byClient = Strict({ id: ClientId });
const Invited = Strict({ person: Person, url: Type.String(), expiresAt: Timestamp });

/** Whoever may create tenants is the operator. */
const operatorOnly = { action: 'tenant.create', outsideTenant: true } as const;

export const accessOperations = {
  issueToken: {
    summary: 'Issue an access token to a person, a guest, a backend or an agent account',
    method: 'POST',
    path: '/v1/tokens',
    action: 'token.issue',
    body: Strict({ subject: Label, ...standing, expiresIn }),
    status: 201,
    response: IssuedToken,
  },
  revokeTokens: {
    summary: "Revoke one token or sign-in by its id, or all of a subject's so far, and their agents' tokens",
    method: 'POST',
    path: '/v1/tokens/revoke',
    action: 'token.revoke',
    body: Strict({ id: Type.Optional(Id), subject: Type.Optional(Label) }),
    response: Nothing,
  },

  listPeople: {
    summary: 'List the people who can sign in, or are invited to',
    method: 'GET',
    path: '/v1/people',
    action: 'people.read',
    query: Strict(paging),
    response: Page(Person),
  },
  invitePerson: {
    summary: 'Add a person, and get the one-time link with which they set a password',
    method: 'POST',
    path: '/v1/people',
    action: 'people.write',
    body: Strict({ subject: Label, username: Type.Optional(Label), ...standing, expiresIn }),
    status: 201,
    response: Invited,
  },
  reinvitePerson: {
    summary: 'Get a new one-time link for a person, in place of any earlier one. This is how a password is reset',
    method: 'POST',
    path: '/v1/people/:subject/invitation',
    action: 'people.write',
    params: bySubject,
    body: Strict({ expiresIn }),
    status: 201,
    response: Invited,
  },
  changePerson: {
    summary: "Set a person's roles. Taking anything away ends their sign-ins and revokes their tokens",
    method: 'PUT',
    path: '/v1/people/:subject',
    action: 'people.write',
    params: bySubject,
    body: Strict(standing),
    response: Person,
  },
  removePerson: {
    summary: 'Remove a person, end their sign-ins and revoke their tokens',
    method: 'DELETE',
    path: '/v1/people/:subject',
    action: 'people.write',
    params: bySubject,
    response: Nothing,
  },
  inviteOperator: {
    summary: "Get a one-time link that sets the operator's password. There is none once it is set, except with `reset`",
    method: 'POST',
    path: '/v1/operator/invitation',
    ...operatorOnly,
    body: Strict({ reset: Type.Optional(Type.Boolean()) }),
    response: Strict({ url: Type.Optional(Type.String()), expiresAt: Type.Optional(Timestamp) }),
  },

  listClients: {
    summary: "List the tenant's apps and backends, and the shared credentials that serve it",
    method: 'GET',
    path: '/v1/clients',
    action: 'people.read',
    query: Strict(paging),
    response: Page(RegisteredClient),
  },
  registerClient: {
    summary: 'Register a web app, a native app or a backend',
    method: 'POST',
    path: '/v1/clients',
    action: 'people.write',
    body: Strict({
      name: Label,
      kind: ClientKind,
      redirectUris: Type.Optional(
        Type.Array(Type.String({ maxLength: 2000 }), { maxItems: identityLimits.redirectUris, uniqueItems: true }),
      ),
      roles: Type.Optional(Roles),
    }),
    status: 201,
    response: NewClient,
  },
  removeClient: {
    summary: 'Remove a client, and revoke the tokens issued to it',
    method: 'DELETE',
    path: '/v1/clients/:id',
    action: 'people.write',
    params: byClient,
    response: Nothing,
  },

  listSharedClients: {
    summary: 'List the backend credentials that serve several tenants',
    method: 'GET',
    path: '/v1/shared-clients',
    ...operatorOnly,
    query: Strict(paging),
    response: Page(RegisteredClient),
  },
  registerSharedClient: {
    summary: 'Make a backend credential that serves several tenants. Each token it gets names one of them',
    method: 'POST',
    path: '/v1/shared-clients',
    ...operatorOnly,
    body: Strict({ name: Label, tenants: ServedTenants, roles: Type.Optional(Roles) }),
    status: 201,
    response: NewClient,
  },
  changeSharedClient: {
    summary: 'Set the tenants that a shared credential serves, and revoke its tokens for any other',
    method: 'PUT',
    path: '/v1/shared-clients/:id',
    ...operatorOnly,
    params: byClient,
    body: Strict({ tenants: ServedTenants }),
    response: RegisteredClient,
  },
  removeSharedClient: {
    summary: 'Remove a shared credential, and revoke the tokens issued to it',
    method: 'DELETE',
    path: '/v1/shared-clients/:id',
    ...operatorOnly,
    params: byClient,
    response: Nothing,
  },

  listTokenKeys: {
    summary: 'List the keys that sign and verify tokens',
    method: 'GET',
    path: '/v1/token-keys',
    action: 'key.read',
    outsideTenant: true,
    response: Page(TokenKey),
  },
  rotateTokenKey: {
    summary: 'Make a new signing key. Tokens signed by earlier keys verify until they expire',
    method: 'POST',
    path: '/v1/token-keys/rotate',
    action: 'key.rotate',
    outsideTenant: true,
    response: Page(TokenKey),
  },
  retireTokenKeys: {
    summary: 'Destroy keys, and void every token that they signed',
    method: 'POST',
    path: '/v1/token-keys/retire',
    action: 'key.rotate',
    outsideTenant: true,
    body: Strict({ generations: Generations }),
    response: Page(TokenKey),
  },
} as const satisfies Record<string, Operation>;
