import { createPublicKey } from 'node:crypto';
import { createLocalJWKSet, decodeJwt, jwtVerify, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SigningKeys } from '../../services/identity/signing-keys.ts';
import { apiOf, ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();
const statusWith = async (token) => (await apiOf(sluice, token).get('/v1/agent-runs')).status;

function issuer() {
  const { db, masterKey } = sluice.groundOf('identity');
  return new SigningKeys(db, masterKey).signer();
}

test('anyone can verify a token against the published keys', async () => {
  const run = await (await sluice.tenant()).run();
  const keySet = await (await fetch(`${sluice.url}/.well-known/jwks.json`)).json();
  const { payload, protectedHeader } = await jwtVerify(run.token, createLocalJWKSet(keySet), { audience: 'sluice' });
  expect([protectedHeader.alg, payload.run, payload.roles]).toEqual(['RS256', run.id, ['agent']]);
  expect(keySet.keys[0]).not.toHaveProperty('d');
});

test("the issuer's own key does not make a token good", async () => {
  const tenant = await sluice.tenant();
  const { kid, key } = await issuer();
  const claims = decodeJwt(tenant.owner.token);
  const sign = (changes, alg = 'RS256', secret = key) =>
    new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg, kid }).sign(secret);
  const publicPem = Buffer.from(createPublicKey(key).export({ type: 'spki', format: 'pem' }));
  const now = Date.now() / 1000;

  expect([await statusWith(await sign({})), await statusWith(await sign({ aud: ['other', 'sluice'] }))]).toEqual([
    200, 200,
  ]);
  const bad = {
    'another algorithm': await sign({}, 'PS256'),
    'the public key as an HMAC secret': await sign({}, 'HS256', publicPem),
    'no signature': new UnsecuredJWT(claims).encode(),
    'another issuer': await sign({ iss: 'https://example.com' }),
    'another audience': await sign({ aud: 'other' }),
    expired: await sign({ exp: Math.floor(now - 1) }),
    'not yet valid': await sign({ nbf: Math.floor(now + 600) }),
    'not a token': 'a.b.c',
    'a guest with no visit': await sign({ roles: ['guest'] }),
    'a guest with another role': await sign({ roles: ['guest', 'admin'], visit: { tools: [], endsAt: 9e12 } }),
    'an operator in a tenant': await sign({ roles: ['operator'] }),
  };
  for (const claim of ['iss', 'aud', 'exp', 'sub', 'tenant']) bad[`no ${claim}`] = await sign({ [claim]: undefined });
  for (const [name, token] of Object.entries(bad)) expect(await statusWith(token), name).toBe(401);
  expect(await statusWith(await sign({ roles: [] }))).toBe(403);
});

test('a token that has been verified still expires', async () => {
  const tenant = await sluice.tenant();
  const { token } = await ok(
    tenant.operator.post('/v1/tokens', { subject: 'brief', roles: ['member'], expiresIn: '2s' }),
  );
  expect(await statusWith(token)).toBe(200);
  await expect.poll(() => statusWith(token), { interval: 200 }).toBe(401);
});

test('a revocation holds at every gateway, is in the ledger, and spares later tokens', async () => {
  const tenant = await sluice.tenant();
  const other = await sluice.secondGateway();
  const [first, second] = [await tenant.person('member'), await tenant.person('member')];
  const statuses = (...people) =>
    Promise.all(people.map(async (person) => (await person.at(other).get('/v1/agent-runs')).status));
  expect(await statuses(first, second)).toEqual([200, 200]);
  await ok(tenant.operator.post('/v1/tokens/revoke', { id: decodeJwt(first.token).jti }));
  expect(await statuses(first, second)).toEqual([401, 200]);
  await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-member' }));
  expect(await statuses(second)).toEqual([401]);
  expect(await statuses(await tenant.person('member'))).toEqual([200]);
  expect(await tenant.events('token.revoked')).toHaveLength(2);
});

test.each([
  [{ subject: 'x', roles: ['operator'] }, 'roles'],
  [{ subject: 'x', roles: ['agent', 'approver'] }, 'roles'],
  [{ subject: 'x', roles: ['guest', 'member'] }, 'roles'],
  [{ subject: 'x', roles: ['guest'] }, 'visit'],
  [{ subject: 'sluice:operator', roles: ['admin'] }, 'subject'],
  [{ subject: 'x', roles: ['admin'], expiresIn: '9999d' }, 'expiresIn'],
])('%j is not issued', async (body, field) => {
  const admin = await (await sluice.tenant()).person('admin');
  expect((await admin.post('/v1/tokens', body)).body.errors).toMatchObject([{ path: expect.arrayContaining([field]) }]);
});

test('unknown key ids do not flood the issuer', async () => {
  const { token } = (await sluice.tenant()).owner;
  const calls = vi.spyOn(sluice.groundOf('gateway').bus, 'call');
  onTestFinished(() => calls.mockRestore());
  const { key } = await issuer();
  const startedAt = Date.now();
  for (let index = 0; index < 50; index++) {
    expect(
      await statusWith(
        await new SignJWT(decodeJwt(token)).setProtectedHeader({ alg: 'RS256', kid: `made-up-${index}` }).sign(key),
      ),
    ).toBe(401);
  }
  // At most one fetch a second for these, beside the regular one every two seconds.
  expect(calls.mock.calls.filter(([name]) => name === 'identity.keys').length).toBeLessThanOrEqual(
    3 + (1.5 * (Date.now() - startedAt)) / 1000,
  );
});

test("a child's token ends with the token that derived it", async () => {
  const tenant = await sluice.tenant();
  const issued = await ok(tenant.operator.post('/v1/tokens', { subject: 'bot', roles: ['agent'], expiresIn: '1h' }));
  const derive = (token, runId) => ok(apiOf(sluice, token).post(`/v1/agent-runs/${runId}/children`, {}));
  const child = await derive(issued.token, (await ok(apiOf(sluice, issued.token).call('shop.refund'))).runId);
  const { token } = await derive(child.token, child.id);
  expect(decodeJwt(token).exp).toBe(decodeJwt(issued.token).exp);
  await ok(tenant.operator.post('/v1/tokens/revoke', { id: issued.id }));
  expect(await statusWith(token)).toBe(401);
});

test('a request that is under way when its token is revoked changes nothing', async () => {
  const tenant = await sluice.tenant();
  const admin = await tenant.person('admin');
  const { bus } = sluice.groundOf('gateway');
  const call = bus.call.bind(bus);
  const spy = vi.spyOn(bus, 'call').mockImplementation(async (name, ...rest) => {
    if (name === 'identity.sign') await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-admin' }));
    return call(name, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  expect((await admin.post('/v1/tokens', { subject: 'spare', roles: ['admin'] })).status).toBe(401);
});

test('revoking a token by its id stops the agents that it started', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  await ok(tenant.operator.post('/v1/tokens/revoke', { id: decodeJwt(tenant.owner.token).jti }));
  expect((await run.call('shop.refund')).status).toBe(401);
});

test("a guest's agent sees only the guest's tools, and a narrowed guest cannot take up an earlier run", async () => {
  const tenant = await sluice.tenant();
  const guest = async (tools) => {
    const claims = {
      sub: 'visitor',
      roles: ['guest'],
      tenant: tenant.id,
      visit: { tools, endsAt: Date.now() + 600_000 },
    };
    return apiOf(
      sluice,
      (await sluice.groundOf('gateway').bus.call('identity.sign', { claims, lifetimeMs: 600_000 })).token,
    );
  };
  const [wide, narrow] = [await guest(['shop.order', 'shop.refund']), await guest(['shop.order'])];
  const open = (by) => by.post('/v1/agent-runs', { request: 'x' }, { 'idempotency-key': 'key' });
  const { id, token } = await ok(open(wide));
  expect((await ok(apiOf(sluice, token).get('/v1/tools'))).items.map(({ name }) => name)).toEqual([
    'shop.order',
    'shop.refund',
  ]);
  const renew = (by) => by.post(`/v1/agent-runs/${id}/token`);
  expect((await Promise.all([renew(wide), renew(narrow), open(narrow)])).map(({ status }) => status)).toEqual([
    200, 403, 403,
  ]);
});

test('a removed admin leaves no link behind, and a username that grows in lower case is refused', async () => {
  const tenant = await sluice.tenant();
  const invite = (by, subject, more) => by.post('/v1/people', { subject, roles: ['admin'], ...more });
  await ok(invite(tenant.operator, 'first-admin'));
  const { url } = await ok(invite(await tenant.person('admin', 'first-admin'), 'second-admin'));
  expect((await fetch(url)).status).toBe(200);
  await ok(tenant.operator.request('DELETE', '/v1/people/first-admin'));
  expect((await fetch(url)).status).not.toBe(200);
  expect((await invite(tenant.operator, 'third', { username: 'İ'.repeat(200) })).status).toBe(400);
});
