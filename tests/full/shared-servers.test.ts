import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { expect, test } from 'vitest';
import { apiOf, createTenant, ok } from '../support/api.ts';
import { freshBackend } from '../support/backend.ts';
import { cli, spawnUp } from '../support/process.ts';

test('two processes start on one empty database and directory at once, and append to one ledger with no gaps', async () => {
  const backend = await freshBackend();
  const servers = await Promise.all([spawnUp(backend).ready(), spawnUp(backend).ready()]);
  const operators = servers.map((server) => apiOf(server, server.operatorToken));
  const created = await Promise.all(
    operators.map((operator) => ok(operator.put('/v1/tenants/new', { tenant: 'new' }))),
  );
  expect(created).toMatchObject([{ version: 1 }, { version: 1 }]);

  const tenant = await createTenant(servers[0], { limits: [{ tool: '*', max: 150 }] });
  const run = await tenant.run();
  const answers = await Promise.all(
    Array.from({ length: 200 }, (_, index) => run.at(servers[index % 2]).call('shop.refund')),
  );
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(150);
  expect([tenant.upstream.calls.length, (await tenant.events('effect.')).length]).toEqual([150, 350]);

  await servers[1].kill();
  expect((await cli(['cancel', run.id, '--data', backend.dataDirectory])).stdout).toContain('CANCELLED');
});

test("the database's owner need not be a superuser", async () => {
  const backend = await freshBackend();
  const url = new URL(backend.env.DATABASE_URL);
  const owner = `owner_${randomUUID().slice(0, 8)}`;
  await (await spawnUp(await freshBackend()).ready()).kill();
  const client = new pg.Client(url.href);
  await client.connect();
  const roles = ['gateway', 'evidence', 'executor', 'identity', 'memory'].map((service) => `sluice_${service}`);
  await client.query(`create role ${owner} login in role ${roles};
    create extension vector;
    alter database ${url.pathname.slice(1)} owner to ${owner}`);
  await client.end();

  url.username = owner;
  const tenant = await createTenant(
    await spawnUp({ ...backend, env: { ...backend.env, DATABASE_URL: url.href } }).ready(),
  );
  await ok((await tenant.run()).call('shop.refund'));
  expect(await tenant.events('effect.')).toHaveLength(2);
});
