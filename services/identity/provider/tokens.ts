// The token endpoint hands out Sluice's own access tokens, whose issuer is fixed whatever the address of the gateway.
import { randomBytes } from 'node:crypto';
import { errors, type KoaContextWithOIDC } from 'oidc-provider';
import { connectionLimits, connectorsIn, subjectOfConnection } from '#contracts/connections';
import { CONSOLE_CLIENT } from '#contracts/console';
import { CLI_CLIENT, type Happening, identityLimits, keyOfClient } from '#contracts/identity';
import type { Claims, SignRequest } from '#contracts/tokens';
import { hashOf, unlessPlatform } from '../names.ts';
import type { PersonRow } from '../people.ts';
import { exchangeOf, type Middleware, type Parts } from './context.ts';
import { isSelfRegistered } from './registration.ts';

type Basis = Pick<Extract<Happening, { kind: 'token' }>, 'client' | 'authenticatedAt' | 'signIn' | 'connection'>;

/** A sign-in's id begins with its time in milliseconds, which is finer than the provider keeps. */
export function newSignInId(authenticatedAt: number): string {
  return `${authenticatedAt}-${randomBytes(12).toString('hex')}`;
}

/** What is signed: for a connection, none of the person's roles. */
function signingOf(claims: Claims, { signIn, connection }: Basis): SignRequest {
  if (!signIn || !connection) return { claims, lifetimeMs: identityLimits.accessTokenMs };
  return {
    claims: { ...claims, sub: subjectOfConnection(signIn.id), roles: ['agent'], grantor: claims.sub },
    lifetimeMs: connectionLimits.accessTokenMs,
  };
}

async function issue(
  ctx: KoaContextWithOIDC,
  { db, keys }: Parts,
  claims: Claims & { via: string[] },
  basis: Basis,
): Promise<object> {
  const { token, id: tokenId, expiresAt } = await keys.sign(signingOf(claims, basis));
  const { sub: subject, tenant, roles, via } = claims;
  exchangeOf(ctx).happenings.push({ kind: 'token', tenant, subject, roles, tokenId, expiresAt, via, ...basis });
  const expiresIn = Math.max(0, Math.floor((Date.parse(expiresAt) - db.now()) / 1000));
  return { access_token: token, token_type: 'Bearer', expires_in: expiresIn };
}

/** Once the provider has accepted a code or a refresh token, signs for the person as they stand now. */
export function personTokens(parts: Parts): Middleware {
  return async (context, next) => {
    await next();
    const ctx = context as KoaContextWithOIDC;
    if (ctx.status !== 200 || ctx.oidc?.route !== 'token') return;
    const { Account, Grant, Client, RotatedRefreshToken } = ctx.oidc.entities;
    if (!Account || !Grant || !Client) return;

    const { tenant, subject, roles, visit } = Account.person as PersonRow;
    const { jti: signIn } = Grant;
    const { clientId, clientName: name = '' } = Client;
    const isStranger = isSelfRegistered(clientId);
    // Such a client's id is its whole registration.
    const client = isStranger ? `self-registered/${hashOf(clientId).slice(0, 16)}` : clientId;
    const via =
      isStranger || client === CLI_CLIENT || client === CONSOLE_CLIENT ? [signIn] : [signIn, keyOfClient(client)];
    const authenticatedAt = Number.parseInt(signIn, 10);
    const endsAt = Math.min(
      exchangeOf(ctx).startedAt + identityLimits.signInIdleMs,
      authenticatedAt + identityLimits.signInMs + connectionLimits.accessTokenMs,
      visit?.endsAt ?? Number.POSITIVE_INFINITY,
    );
    // What was consented to decides, and nothing in this request.
    const connection = isStranger || Grant.resources ? { name, endsAt, visit: visit ?? undefined } : undefined;
    const connectors = connectorsIn(ctx.oidc.issuer, Object.keys(Grant.resources ?? {}));
    const issued = await issue(
      ctx,
      parts,
      { sub: subject, tenant: unlessPlatform(tenant), roles, visit: visit ?? undefined, via, connectors },
      { client, authenticatedAt, connection, signIn: { id: signIn, begins: !RotatedRefreshToken } },
    );
    ctx.body = { ...(ctx.body as object), ...issued };
  };
}

/** Client credentials. A token names one tenant, so a shared credential says which it wants. */
export function backendGrant(parts: Parts): (ctx: KoaContextWithOIDC) => Promise<void> {
  return async (ctx) => {
    const backend = await parts.clients.find(`${ctx.oidc.client?.clientId}`);
    if (!backend) throw new errors.InvalidClientAuth('client not found');
    const { id, name, roles, serves } = backend;
    const tenant = ctx.oidc.params?.tenant ?? unlessPlatform(backend.tenant);
    if (typeof tenant !== 'string') throw new errors.InvalidRequest("a shared credential must send 'tenant'");
    if (!serves.includes(tenant)) throw new errors.UnauthorizedClient('this credential does not serve that tenant');
    ctx.body = await issue(
      ctx,
      parts,
      { sub: name, tenant, roles, via: [keyOfClient(id)] },
      { client: id, authenticatedAt: exchangeOf(ctx).startedAt },
    );
  };
}
