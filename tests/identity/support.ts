import * as oidc from 'openid-client';
import { expect, onTestFinished } from 'vitest';
import { launch } from '../../host/all-in-one.ts';
import { startGateway } from '../../services/gateway/index.ts';
import { startIdentity } from '../../services/identity/index.ts';
import { apiOf, ok } from '../support/api.ts';

export const PASSWORD = 'a long enough pässword';
export const CALLBACK = 'https://app.example.com/callback';

export const statusOf = async (server, token) => (await apiOf(server, token).get('/v1/agent-runs')).status;

/** Another gateway with settings of its own, until the end of the test. */
export async function gatewayWith(sluice, env, host = '127.0.0.1') {
  const gateway = await launch(sluice.platform, 'gateway', (ground) =>
    startGateway({ ...ground, env: { ...ground.env, ...env } }, { host, port: 0 }),
  );
  onTestFinished(gateway.stop);
  return gateway;
}

export async function secondIdentity(sluice) {
  const replica = await launch(sluice.platform, 'identity', startIdentity);
  onTestFinished(replica.stop);
  return replica;
}

/** Keeps cookies, follows redirects within the site, and submits forms. `via` stands in for a proxy's way to the gateway. */
export function newBrowser({ headers = {}, via } = {}) {
  const cookies = new Map();

  async function open(address, init = {}) {
    const url = new URL(address);
    const response = await fetch(via ? via.url + url.pathname + url.search : url, {
      ...init,
      redirect: 'manual',
      headers: { accept: 'text/html', cookie: [...cookies.values()].join('; '), ...headers, ...init.headers },
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const text = await response.text();
    const location = response.headers.has('location') ? new URL(response.headers.get('location'), url) : undefined;
    if (location?.origin === url.origin) return open(location);

    const hidden = [...text.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1));
    const submit = (fields, origin = url.origin) =>
      open(new URL(text.match(/<form[^>]* action="([^"]+)"/)?.[1] ?? '', url), {
        method: 'POST',
        headers: { origin },
        body: new URLSearchParams({ ...Object.fromEntries(hidden), ...fields }),
      });
    return { url, status: response.status, headers: response.headers, text, location, submit };
  }
  return { open };
}

export async function setPassword(link, password = PASSWORD, browser = newBrowser()) {
  const page = await (await browser.open(link)).submit({ password, again: password });
  expect(page.text).toContain('Your password is set');
}

export async function addPerson(tenant, subject, standing = { roles: ['member'] }) {
  await setPassword((await ok(tenant.operator.post('/v1/people', { subject, ...standing }))).url);
}

export function relyingParty(server, { id, secret }, method = secret ? oidc.ClientSecretBasic : oidc.None) {
  return oidc.discovery(new URL(server.url), id, undefined, method(secret), {
    execute: [oidc.allowInsecureRequests, oidc.enableNonRepudiationChecks],
  });
}

/** Registers an app, which signs people in as any OpenID client would. */
export async function addApp(server, tenant, registration = {}) {
  const client = await ok(
    tenant.operator.post('/v1/clients', { name: 'The app', kind: 'web', redirectUris: [CALLBACK], ...registration }),
  );
  const config = await relyingParty(server, client);
  const verifier = oidc.randomPKCECodeVerifier();
  const request = {
    redirect_uri: client.redirectUris[0],
    scope: 'openid',
    code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  };
  const app = {
    id: client.id,
    config,
    begin: (changes = {}, browser = newBrowser()) =>
      browser.open(oidc.buildAuthorizationUrl(config, { ...request, ...changes })),
    redeem: ({ location }, pkceCodeVerifier = verifier) =>
      oidc.authorizationCodeGrant(config, location, { pkceCodeVerifier }),
    signIn: async (username, password = PASSWORD) =>
      app.redeem(await (await app.begin()).submit({ username, password })),
    refresh: ({ refresh_token }) => oidc.refreshTokenGrant(config, refresh_token),
  };
  return app;
}

export const invalidGrant = { error: 'invalid_grant' };
