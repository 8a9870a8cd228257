import { afterAll, beforeAll, expect, test } from 'vitest';
import { openPlatform } from '#infra/platform';
import { SealingKey } from '../../services/executor/secrets/sealing-key.ts';
import { freshBackend } from '../support/backend.ts';
import { gist, openExecutor, serve } from './harness.ts';

let executor, db;
beforeAll(async () => {
  executor = await openExecutor();
  ({ db } = await executor.platform.groundFor('executor'));
});
afterAll(() => executor.close());

const bearer = { Authorization: 'Bearer ${secret:key}' };
const listOf = async (tenant) => (await executor.bus.call('executor.list-secrets', { tenant })).secrets;
const send = async (upstream, tenant, secretsVersion, headers = bearer) =>
  executor.dispatch(await executor.httpTool(upstream.url, {}, headers), {}, { tenant, secretsVersion });

test('replicas that start together agree on one key, and publish only its public half', async () => {
  const platform = await openPlatform(await freshBackend());
  const keys = await Promise.all([1, 2, 3].map(async () => SealingKey.load(await platform.groundFor('executor'))));
  await platform.close();
  expect(new Set(keys.map(({ publicJwk }) => publicJwk.x)).size).toBe(1);
  expect(Object.keys(keys[0].publicJwk).sort()).toEqual(['alg', 'crv', 'kty', 'x', 'y']);
});

test('a secret is stored sealed, outlives a restart, and follows its version', async () => {
  const upstream = await serve();
  await executor.setSecret('a', 'key', 'first-$&-value');
  expect(JSON.stringify(await db.query('a', 'select * from executor.secrets'))).not.toContain('first');
  await executor.restart();
  await send(upstream, 'a', 1);
  await executor.setSecret('a', 'key', 'second-value');
  await send(upstream, 'a', 2);
  expect(upstream.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer first-$&-value',
    'Bearer second-value',
  ]);

  const remove = () => executor.bus.call('executor.delete-secret', { tenant: 'a', name: 'key' });
  expect([await remove(), await remove()]).toEqual([{ deleted: true }, { deleted: false }]);
  // The same version is served without the database, and the next one is not.
  expect([gist(await send(upstream, 'a', 2)), gist(await send(upstream, 'a', 3))]).toEqual([
    'SUCCEEDED',
    'FAILED not_sent',
  ]);
});

test("a missing secret says how to set it, binds no other, and is not found among another tenant's", async () => {
  const upstream = await serve();
  await executor.setSecret('b-other', 'key', 'not-yours');
  await executor.setSecret('b', 'also', 'present');
  const outcome = await send(upstream, 'b', 1, { 'X-Also': '${secret:also}', ...bearer });
  expect([gist(outcome), upstream.connections]).toEqual(['FAILED not_sent', 0]);
  expect(outcome.error.message).toContain('sluice secret set --tenant b key');
  expect(await listOf('b')).toEqual([{ name: 'also', boundTo: null }]);
});

test('of two destinations that race for a secret one gets it, until it is set again', async () => {
  const upstreams = [await serve(), await serve()];
  await executor.setSecret('c', 'key', 'bound-value');
  const outcomes = await Promise.all(upstreams.map((upstream) => send(upstream, 'c', 1)));
  expect(outcomes.map(gist).sort()).toEqual(['FAILED not_sent', 'SUCCEEDED']);
  const [winner, loser] = outcomes[0].error ? upstreams.toReversed() : upstreams;
  expect(loser.connections).toBe(0);
  expect(await listOf('c')).toEqual([{ name: 'key', boundTo: `127.0.0.1:${winner.port}` }]);
  expect((await send(loser, 'c', 1)).error.message).toMatch(/is bound to .* set it again: sluice secret set/);

  await executor.setSecret('c', 'key', 'bound-value');
  expect(gist(await send(loser, 'c', 2))).toBe('SUCCEEDED');
});

test('a secret sealed for one tenant or name cannot be set, or copied, under another', async () => {
  const sealed = await executor.seal('d', 'key', 'sealed-value');
  for (const wrong of [{ tenant: 'd2' }, { name: 'other' }, { sealed: 'rubbish' }]) {
    await expect(
      executor.bus.call('executor.set-secret', { tenant: 'd', name: 'key', sealed, ...wrong }),
    ).rejects.toMatchObject({ code: 'invalid_request' });
  }
  const upstream = await serve();
  await db.query('d2', `insert into executor.secrets (name, sealed) values ('key', $1)`, [sealed]);
  expect([gist(await send(upstream, 'd2', 1)), upstream.connections]).toEqual(['FAILED not_sent', 0]);
});

test("the gateway's role cannot read secrets", async () => {
  const gateway = await executor.platform.groundFor('gateway');
  await expect(gateway.db.query('a', 'select * from executor.secrets')).rejects.toThrow('permission denied');
});

test('a secret that a header cannot hold is not sent, nor shown', async () => {
  const upstream = await serve();
  await executor.setSecret('e', 'key', 'line-one\r\nX-Line: two');
  const outcome = await send(upstream, 'e', 1);
  expect([gist(outcome), upstream.connections]).toEqual(['FAILED not_sent', 0]);
  expect(outcome.error.message).not.toContain('line-one');
});

test('an echoed secret is scrubbed from the result and from its trusted values', async () => {
  const upstream = await serve((response, { headers: { authorization } }) =>
    response.end(JSON.stringify({ seen: authorization, url: `/?k=${encodeURIComponent(authorization)}` })),
  );
  await executor.setSecret('f', 'key', 'sk/live"+123');
  const tool = await executor.httpTool(upstream.url, { trusted: ['seen'] }, bearer);
  expect(await executor.dispatch(tool, {}, { tenant: 'f' })).toMatchObject({
    result: '{"status":200,"body":{"seen":"Bearer [secret]","url":"/?k=Bearer%20[secret]"}}',
    trusted: ['Bearer [secret]'],
  });
});
