import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTenant, ok } from '../support/api.ts';
import { freshBackend, onRealServers } from '../support/backend.ts';
import { spawnUp } from '../support/process.ts';

test('SIGKILL at any moment loses no acknowledged effect, and repeats none', { timeout: 180_000 }, async () => {
  const backend = await freshBackend();
  const server = {};
  const start = async () => Object.assign(server, await spawnUp(backend).ready());
  await start();
  const tenant = await createTenant(server, { limits: [{ tool: 'shop.refund', sum: 'args.amount', max: 1e6 }] });
  const run = await tenant.run();
  const acknowledged = new Map();
  const sent = [];

  // Each client sends new keys until the server dies under it.
  const client = async () => {
    while (true) {
      const key = `key-${sent.length}`;
      sent.push(key);
      const answer = await run.call('shop.refund', { key, amount: 1 }, key).catch(() => undefined);
      if (!answer) return;
      acknowledged.set(key, answer.text);
    }
  };
  for (const pauseMs of fc.sample(fc.integer({ min: 0, max: 200 }), { seed: 7, numRuns: onRealServers ? 10 : 5 })) {
    const before = acknowledged.size;
    const clients = Array.from({ length: 16 }, client);
    await expect.poll(() => acknowledged.size).toBeGreaterThan(before);
    await sleep(pauseMs);
    await server.kill();
    await Promise.all(clients);
    await start();
  }

  const final = new Map();
  const queue = [...sent];
  await Promise.all(
    Array.from({ length: 32 }, async () => {
      for (let key = queue.pop(); key; key = queue.pop()) {
        final.set(
          key,
          await run.post(
            '/v1/effects?wait=40',
            { tool: 'shop.refund', args: { key, amount: 1 } },
            { 'idempotency-key': key },
          ),
        );
      }
    }),
  );

  const received = tenant.upstream.calls.map(({ args }) => args.key);
  expect(new Set(received).size).toBe(received.length);
  for (const [key, text] of acknowledged) expect(final.get(key).text).toBe(text);
  for (const [key, { body }] of final) {
    expect(received.includes(key) ? ['SUCCEEDED', 'UNKNOWN'] : ['UNKNOWN']).toContain(body.state);
  }
  expect(sent.length).toBeGreaterThan(acknowledged.size);

  const admitted = (await tenant.events('effect.admitted')).map(({ effectId }) => effectId);
  expect(admitted.sort()).toEqual([...final.values()].map(({ body }) => body.id).sort());
  expect((await ok(run.cancel())).state).toBe('CANCELLED');
});

test('a stop lets what is in flight settle, and every effect is in the ledger', async () => {
  const backend = await freshBackend();
  const server = { ...(await spawnUp(backend).ready()) };
  const tenant = await createTenant(server);
  const run = await tenant.run();
  tenant.upstream.answer = () => sleep(500);
  const answers = Promise.all(Array.from({ length: 20 }, () => ok(run.call('shop.refund'))));
  await expect.poll(() => tenant.upstream.calls.length).toBe(20);
  expect(await server.kill('SIGTERM')).toBe(0);
  expect((await answers).map(({ state }) => state)).toEqual(Array(20).fill('SUCCEEDED'));

  Object.assign(server, await spawnUp(backend).ready());
  expect(await tenant.events('effect.settled')).toHaveLength(20);
});
