// A stand-in for an outside OpenID issuer. It signs everyone in as one approver, and holds its client to PKCE and its secret.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { onTestFinished } from 'vitest';

export async function startIssuer(tenant) {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const challenges = new Map();
  const refreshTokens = new Set();

  async function grant(form) {
    const challenge = createHash('sha256')
      .update(`${form.get('code_verifier')}`)
      .digest('base64url');
    const isKnown = refreshTokens.delete(form.get('refresh_token')) || challenges.get(form.get('code')) === challenge;
    if (!isKnown || form.get('client_secret') !== 'hush') return [400, { error: 'invalid_grant' }];
    const access_token = await new SignJWT({ groups: ['leads'] })
      .setProtectedHeader({ alg: 'RS256', kid: 'one' })
      .setIssuer(url)
      .setAudience('sluice')
      .setSubject('outsider')
      .setIssuedAt()
      .setExpirationTime('10m')
      .sign(privateKey);
    const refresh_token = randomUUID();
    refreshTokens.add(refresh_token);
    return [200, { access_token, refresh_token, token_type: 'Bearer' }];
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, url);
    if (issuer.isDown) return response.writeHead(502).end();
    if (pathname === '/authorize') {
      const code = randomUUID();
      challenges.set(code, query.get('code_challenge'));
      issuer.asked = Object.fromEntries(query);
      const back = `${query.get('redirect_uri')}?code=${code}&amp;state=${query.get('state')}`;
      return response.writeHead(200, { 'content-type': 'text/html' }).end(`<a href="${back}">Continue</a>`);
    }
    const form = new URLSearchParams(await text(request));
    const answers = {
      '/.well-known/openid-configuration': () => [
        200,
        {
          issuer: url,
          authorization_endpoint: `${url}/authorize`,
          token_endpoint: `${url}/token`,
          revocation_endpoint: `${url}/revoke`,
        },
      ],
      '/keys': async () => [200, { keys: [{ ...(await exportJWK(publicKey)), kid: 'one', alg: 'RS256' }] }],
      '/token': () => grant(form),
      '/revoke': () => [200, refreshTokens.delete(form.get('token'))],
    };
    const [status, body] = (await answers[pathname]?.()) ?? [404, {}];
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, 'localhost'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  // To a browser, localhost and 127.0.0.1 are two sites, as a real issuer and gateway would be.
  const url = `http://localhost:${server.address().port}`;
  const env = {
    SLUICE_ISSUER: url,
    SLUICE_ISSUER_JWKS_URL: `${url}/keys`,
    SLUICE_ISSUER_AUDIENCE: 'sluice',
    SLUICE_ISSUER_TENANT: tenant,
    SLUICE_ISSUER_ROLES_CLAIM: '["groups"]',
    SLUICE_ISSUER_ROLE_MAP: '{"leads": "approver"}',
    SLUICE_ISSUER_CONSOLE_CLIENT: 'console',
    SLUICE_ISSUER_CONSOLE_SECRET: 'hush',
    SLUICE_ISSUER_CONSOLE_PARAMETERS: '{"scope": "openid offline_access", "audience": "sluice"}',
  };
  const issuer = { env, refreshTokens, isDown: false };
  return issuer;
}
