// The console's sign-in: the code flow with PKCE, finished here so that the refresh token never reaches a script.
import fastifyCookie from '@fastify/cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { TokenEndpointResponse } from 'openid-client';
import { type ConsoleToken, consolePaths, type signInProblems } from '#contracts/console';
import { identityLimits } from '#contracts/identity';
import { Problem } from '#contracts/problems';
import type { Logger } from '#infra/log';
import type { Tokens } from '../access/tokens.ts';
import { type Jar, jarOf } from './cookies.ts';
import type { ConsoleClient } from './issuer.ts';

/** A token with less time left than this is renewed, and not handed out again. */
const SPARE_MS = 60_000;
const MAX_RETURN_LENGTH = 1000;

interface Needs {
  clientFor(address: string): Promise<ConsoleClient | undefined>;
  tokens: Tokens;
  origin(): string;
  now(): number;
  log: Logger;
}

type Route = (visit: { request: FastifyRequest; reply: FastifyReply; url: URL; jar: Jar }) => Promise<unknown>;

export async function serveSignIn(
  scope: FastifyInstance,
  { clientFor, tokens, origin, now, log }: Needs,
): Promise<void> {
  const signedOut = (problem: keyof typeof signInProblems): string => `${consolePaths.signedOut}?problem=${problem}`;

  /** The library's errors hold the issuer's whole answer, which may have tokens in it. */
  function report(error: unknown): void {
    log.warn({ reason: Object(error).message, code: Object(error).error }, 'a sign-in to the console failed');
  }

  async function offer(token: string): Promise<{ token: string; expiresInMs: number }> {
    return { token, expiresInMs: (await tokens.verify(token)).expiresAt - now() };
  }

  async function keep(jar: Jar, { access_token, refresh_token }: TokenEndpointResponse): Promise<ConsoleToken> {
    const canRenew = refresh_token ? jar.set('refresh', refresh_token) : jar.get('refresh') !== undefined;
    const offered = await offer(access_token);
    if (!jar.set('access', access_token, offered.expiresInMs) && !canRenew) throw new Error('The token is too large.');
    return offered;
  }

  const begin: Route = async ({ request, url: { searchParams: query }, jar }) => {
    const client = await clientFor(request.ip);
    if (!client) return signedOut('unconfigured');
    const { oidc, configuration, parameters } = client;
    const [state, verifier] = [oidc.randomState(), oidc.randomPKCECodeVerifier()];
    const to = query.get('to') ?? '/';
    const begun = new URLSearchParams({ verifier, to: to.length > MAX_RETURN_LENGTH ? '/' : to });
    jar.set(`begun-${state}`, `${begun}`, identityLimits.signInPageMs);
    return oidc.buildAuthorizationUrl(configuration, {
      ...Object.fromEntries([...query].filter(([name]) => name === 'tenant' || name === 'login_hint')),
      ...parameters,
      redirect_uri: origin() + consolePaths.callback,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      state,
    }).href;
  };

  const finish: Route = async ({ request, url, jar }) => {
    const state = `${url.searchParams.get('state')}`;
    const begun = new URLSearchParams(jar.get(`begun-${state}`));
    const verifier = begun.get('verifier');
    const client = verifier && (await clientFor(request.ip));
    if (!client) return signedOut('stale');
    jar.clear(`begun-${state}`, 'access', 'refresh');
    const granted = await client.oidc.authorizationCodeGrant(client.configuration, url, {
      pkceCodeVerifier: verifier,
      expectedState: state,
    });
    if (!(await keep(jar, granted).catch(report))) {
      jar.clear('refresh');
      return signedOut('unusable');
    }
    const to = URL.parse(`${begun.get('to')}`, origin());
    return to?.href.startsWith(`${origin()}/`) ? to.href : '/';
  };

  const token: Route = async ({ request, url, jar }): Promise<ConsoleToken> => {
    const refresh = jar.get('refresh');
    const access = url.searchParams.has('renew') ? undefined : jar.get('access');
    const held = access && (await offer(access).catch(() => undefined));
    if (held && (held.expiresInMs > SPARE_MS || !refresh)) return held;
    try {
      const client = refresh && (await clientFor(request.ip));
      if (client) return await keep(jar, await client.oidc.refreshTokenGrant(client.configuration, refresh));
    } catch (error) {
      // Only the issuer's own refusal ends a sign-in. An outage does not.
      if (Object(error).error !== 'invalid_grant') throw error;
    }
    jar.clear('access', 'refresh');
    return { origin: origin() };
  };

  const signOut: Route = async ({ request, jar }) => {
    const refresh = jar.get('refresh');
    jar.clear('access', 'refresh');
    if (!refresh) return {};
    const client = await clientFor(request.ip);
    if (client?.configuration.serverMetadata().revocation_endpoint) {
      await client.oidc.tokenRevocation(client.configuration, refresh);
    }
    return {};
  };

  function visit(route: Route, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    reply.header('cache-control', 'no-store');
    return route({ request, reply, url: new URL(request.url, origin()), jar: jarOf(reply, origin()) });
  }

  await scope.register(fastifyCookie);
  for (const [path, route] of [
    [consolePaths.signIn, begin],
    [consolePaths.callback, finish],
  ] as const) {
    scope.get(path, async (request, reply) =>
      reply.redirect(`${(await visit(route, request, reply).catch(report)) ?? signedOut('failed')}`, 303),
    );
  }
  for (const [path, route] of [
    [consolePaths.token, token],
    [consolePaths.signOut, signOut],
  ] as const) {
    scope.post(path, { config: { cors: false } }, async (request, reply) => {
      if (request.headers.origin !== origin()) return { origin: origin() };
      return visit(route, request, reply).catch((error: unknown) => {
        report(error);
        throw new Problem('unavailable', 'The issuer that signs people in did not answer as it should.');
      });
    });
  }
}
