// The token endpoint hands out Sluice's own access tokens, whose issuer is fixed whatever the address of the gateway.
import { randomBytes } from 'node:crypto';
import { errors, type KoaContextWithOIDC } from 'oidc-provider';
import { CLI_CLIENT, identityLimits, keyOfClient } from '#contracts/identity';
import type { Claims } from '#contracts/tokens';
import { unlessPlatform } from '../names.ts';
import type { PersonRow } from '../people.ts';
import { exchangeOf, type Middleware, type Parts } from './context.ts';

interface Basis {
  client: string;
  authenticatedAt: number;
  signIn?: { id: string; begins: boolean };
}

/** A sign-in's id begins with its time in milliseconds, which is finer than the provider keeps. */
export function newSignInId(authenticatedAt: number): string {
  return `${authenticatedAt}-${randomBytes(12).toString('hex')}`;
}

async function issue(
  ctx: KoaContextWithOIDC,
  { db, keys }: Parts,
  claims: Claims & { via: string[] },
  basis: Basis,
): Promise<object> {
  const { token, id: tokenId, expiresAt } = await keys.sign({ claims, lifetimeMs: identityLimits.accessTokenMs });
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
    const { clientId: client } = Client;
    const via = client === CLI_CLIENT ? [signIn] : [signIn, keyOfClient(client)];
    const issued = await issue(
      ctx,
      parts,
      { sub: subject, tenant: unlessPlatform(tenant), roles, visit: visit ?? undefined, via },
      { client, authenticatedAt: Number.parseInt(signIn, 10), signIn: { id: signIn, begins: !RotatedRefreshToken } },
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
