import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, nkeyAuthenticator } from '@nats-io/transport-node';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { joinBus } from '#infra/deploy/join-bus';
import { withSecretFiles } from '#infra/deploy/secret-settings';
import { createLogger } from '#infra/log';
import { provisionMesh, startMesh } from '../../scripts/mesh.ts';
import { createTenant, ok } from '../support/api.ts';
import { cli } from '../support/process.ts';
import { useProvider } from '../support/providers/use.ts';

const STATEFUL = ['gateway', 'executor', 'evidence', 'identity', 'memory'];
const patiently = { timeout: 60_000 };

async function health({ healthUrl }, path = '/readyz') {
  const response = await fetch(healthUrl + path);
  return `${response.status} ${(await response.json()).status}`;
}

async function login(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return async (text, values) => (await client.query(text, values)).rows;
}

test('services start before their servers, wait out an older database, and refuse a newer one', async () => {
  const mesh = await provisionMesh({ gateways: 0, executors: 0, evidences: 0, memories: 0, workers: 0 });
  onTestFinished(mesh.stop);
  const [policy, identity] = mesh.replicas;
  const started = Promise.all([policy.start(), identity.start()]);
  await expect.poll(() => identity.log, patiently).toContain('Cannot connect to NATS');
  expect([await health(identity, '/healthz'), await health(identity)]).toEqual(['200 ok', '503 starting']);

  await mesh.nats.start();
  await policy.start();
  await mesh.postgres.start();
  await expect.poll(() => identity.log).toContain('password authentication failed');

  // As on a managed server, the owner is no superuser.
  const sql = await login(mesh.databaseUrl);
  await sql(`create role owning login createrole password 'kept'; alter database postgres owner to owning`);
  const env = { DATABASE_URL: Object.assign(new URL(mesh.databaseUrl), { username: 'owning', password: 'kept' }).href };
  const migrate = () => cli(['migrate', '--logins', join(mesh.secrets, 'owner/logins.json')], { env });
  expect((await migrate()).stderr).toContain('run "create extension vector"');
  await sql('create extension vector');
  const outputs = await Promise.all([migrate(), migrate(), migrate()]);
  expect(outputs).toMatchObject(Array(3).fill({ code: 0, stderr: '' }));
  expect(outputs.filter(({ stdout }) => stdout.includes('Applied 001'))).toHaveLength(1);
  await started;
  expect([await health(policy), await health(identity)]).toEqual(['200 ok', '200 ok']);
  expect((await cli(['migrate'], { env: mesh.envOf('identity') })).stderr).toContain('permission denied');

  await sql(`insert into sluice.migrations values ('999-later.sql')`);
  expect(await identity.exited).toBe(1);
  expect(identity.log).toContain('from a newer release');
  identity.log = '';
  await expect(identity.start()).rejects.toThrow('from a newer release');
  await expect(mesh.migrate()).rejects.toThrow('from a newer release');

  await sql(`delete from sluice.migrations where name in ('999-later.sql', '005-identity.sql')`);
  const restarted = identity.start();
  await expect.poll(() => identity.log, patiently).toContain('lacks the migration 005-identity.sql');
  await sql(`insert into sluice.migrations values ('005-identity.sql')`);
  await restarted;
}, 180_000);

test.each([
  [['serve', 'memory'], {}, 'Set DATABASE_URL or DATABASE_URL_FILE.'],
  [['serve', 'cognition'], {}, 'Set NATS_URL or NATS_URL_FILE.'],
  [['serve', 'policy'], {}, 'Set NATS_URL or NATS_URL_FILE.'],
  [['migrate'], { DATABASE_URL_FILE: '/dev/null' }, 'DATABASE_URL_FILE names an empty file'],
  [['migrate'], { DATABASE_URL: 'a', DATABASE_URL_FILE: 'b' }, 'not both'],
  [['provision', '/dev/null/x', '--database', 'postgres://me:hunter2@db/sluice'], {}, 'with no password'],
])('sluice %j with %j says what is wrong', async (args, env, message) => {
  const { code, stderr } = await cli(args, { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).not.toContain('hunter2');
});

describe('a running mesh', () => {
  let mesh, server;
  const live = (name) => mesh.replicas.find(({ service, running }) => service === name && running);
  const secret = (path) => readFileSync(join(mesh.secrets, path), 'utf8').trim();
  const bus = async (service) => {
    const env = { ...withSecretFiles(mesh.envOf(service)), SLUICE_MESH: 'aside' };
    const joined = await joinBus(service, env, createLogger('error'));
    onTestFinished(() => joined.close());
    return joined;
  };

  beforeAll(async () => {
    mesh = await startMesh();
    server = {
      operatorToken: mesh.operatorToken,
      get url() {
        return live('gateway').url;
      },
    };
  }, 180_000);
  afterAll(() => mesh?.stop());

  test('cognition can neither address an executor nor listen as one, and a stranger cannot connect', async () => {
    const servers = mesh.envOf('cognition').NATS_URL;
    await expect(connect({ servers })).rejects.toThrow(/Authorization/);
    const [cognition, gateway] = await Promise.all(
      ['cognition', 'gateway'].map((service) =>
        connect({ servers, authenticator: nkeyAuthenticator(Buffer.from(secret(`${service}/nats.nk`))) }),
      ),
    );
    onTestFinished(() => Promise.all([cognition.close(), gateway.close()]));
    const refusals = [];
    void (async () => {
      for await (const { error } of cognition.status()) if (error) refusals.push(`${error.operation} ${error.subject}`);
    })();

    const subjects = ['cognition', 'gateway'].map((from) => `sluice.main.${from}.executor.call.sealing-key`);
    const inbox = 'sluice.main.executor.gateway.direct.test.0';
    const answered = [];
    gateway.subscribe(inbox, { callback: (_, message) => answered.push(...message.json().map(({ id }) => id)) });
    await gateway.flush();
    for (const subject of subjects) cognition.publish(subject, '[{"id":1,"body":{}}]', { reply: inbox });
    cognition.subscribe(subjects[1], { callback() {} });
    await expect
      .poll(() => refusals)
      .toEqual([...subjects.map((it) => `publish ${it}`), `subscription ${subjects[1]}`]);

    // The same message from the gateway is answered.
    gateway.publish(subjects[1], '[{"id":2,"body":{}}]', { reply: inbox });
    await expect.poll(() => answered).toEqual([2]);
  });

  test.each(STATEFUL)("%s's login reads no other service's tables", async (service) => {
    const tables = await (await login(mesh.databaseUrl))(
      `select schemaname as owner, schemaname || '.' || tablename as name from pg_tables where schemaname = any($1)`,
      [STATEFUL],
    );
    const sql = await login(secret(`${service}/database-url`));
    const denied = (error) => expect(error.message).toContain('permission denied');
    async function readable() {
      const found = [];
      for (const table of tables) await sql(`select from ${table.name}`).then(() => found.push(table), denied);
      return found;
    }

    expect(await readable()).toEqual([]);
    const others = STATEFUL.filter((other) => other !== service);
    for (const role of ['postgres', ...others.flatMap((other) => [`sluice_${other}`, `postgres_${other}_login`])]) {
      await expect(sql(`set role ${role}`)).rejects.toThrow('permission denied');
    }

    await sql(`set role sluice_${service}`);
    const found = await readable();
    expect(found.some(({ owner }) => owner === service)).toBe(true);
    // The counter that numbers a tenant's events is part of the ledger's intake.
    const shared = service === 'gateway' ? ['evidence.heads'] : [];
    expect(found.filter(({ owner }) => owner !== service).map(({ name }) => name)).toEqual(shared);
  });

  test('a hosted run waits for a worker and remembers, and doctor says when memory is down', async () => {
    const provider = await useProvider([{ calls: [{ name: 'memory_remember', input: { text: 'Tea' } }] }, 'Noted.']);
    const agents = { clerk: { model: 'main', mode: 'loop', instructions: 'Remember.', tools: ['memory.*'] } };
    const tenant = await createTenant(server, { file: { models: { main: provider.model() }, agents } });
    const [worker, memory] = [live('cognition'), live('memory')];
    expect(await worker.stop()).toBe(0);
    const { id } = await ok(tenant.owner.post('/v1/agent-runs', { agent: 'clerk', request: 'I like tea.' }));
    await worker.start();
    await expect
      .poll(async () => (await ok(tenant.owner.get(`/v1/agent-runs/${id}`))).output, patiently)
      .toBe('Noted.');

    const doctor = async () => {
      const { stdout } = await cli(['doctor', '--json', '--url', server.url], {
        env: { SLUICE_TOKEN: mesh.operatorToken },
      });
      return JSON.parse(stdout).checks.find(({ name }) => name === "server's memory service").state;
    };
    expect(await memory.stop()).toBe(0);
    expect(await doctor()).toBe('fault');
    await memory.start();
    expect(await doctor()).toBe('ok');
    expect((await ok(tenant.owner.get('/v1/memories'))).items).toMatchObject([{ text: 'Tea', runId: id }]);
  });

  test("memory's master key is rotated alone, and what it sealed still opens after a restart", async () => {
    const { owner } = await createTenant(server);
    const { id } = await ok(owner.post('/v1/memories', { text: 'Before the rotation' }));
    const args = ['keys', 'rotate', 'master', '--json', '--file', join(mesh.secrets, 'memory/master.key')];
    const { stdout } = await cli([...args, '--url', server.url], { env: { SLUICE_TOKEN: mesh.operatorToken } });
    expect(JSON.parse(stdout).services).toEqual(['memory']);
    const memory = live('memory');
    await memory.stop();
    await memory.start();
    expect((await ok(owner.get(`/v1/memories/${id}`))).text).toBe('Before the rotation');
  });

  test('a replica that leaves the bus answers every call that was routed to it', async () => {
    const gateway = await bus('gateway');
    const replicas = await Promise.all(Array.from({ length: 12 }, () => bus('executor')));
    for (const replica of replicas) await replica.serve({ 'executor.sealing-key': () => ({ jwk: {} }) });
    const answers = [];
    for (const replica of replicas.slice(1)) {
      // These reach NATS just as the replica leaves.
      for (let turn = 0; turn < 20; turn++) {
        answers.push(gateway.call('executor.sealing-key', {}).catch((error) => error.message));
        await new Promise(setImmediate);
      }
      await replica.drain();
      await replica.close();
    }
    expect(await Promise.all(answers)).toEqual(answers.map(() => ({ jwk: {} })));
  });

  test('a rolling restart of each service under load fails no effect, and leaves none unknown', async () => {
    const tenant = await createTenant(server);
    tenant.upstream.answer = () => sleep(30);
    const run = await tenant.run();
    const ids = [];
    let rolling = true;
    onTestFinished(() => {
      rolling = false;
    });
    async function client() {
      for (let key = randomUUID(); rolling || !ids.includes(key); ) {
        if (ids.includes(key)) key = randomUUID();
        // A gateway that is leaving turns new requests away, and the client sends the same key again.
        const answer = await run.call('shop.refund', { key }, key).catch(() => undefined);
        if (answer && answer.status !== 503) ids.push(key);
        await sleep(10);
      }
    }
    const clients = Array.from({ length: 8 }, client);

    const successors = [];
    for (const service of ['policy', 'cognition', ...STATEFUL])
      successors.push([live(service), await mesh.addReplica(service)]);
    await Promise.all(successors.map(([, successor]) => successor.start()));
    for (const [old] of successors) {
      expect(await old.stop(), old.log).toBe(0);
      const before = ids.length;
      await expect.poll(() => ids.length).toBeGreaterThan(before + 16);
    }
    rolling = false;
    await Promise.all(clients);

    const states = async () => (await tenant.events('effect.settled')).map(({ state }) => state);
    await expect.poll(states).toEqual(ids.map(() => 'SUCCEEDED'));
    expect(tenant.upstream.calls.map(({ args }) => args.key).sort()).toEqual(ids.sort());
  }, 180_000);

  test('a call that is still in the gate when its gateway is told to stop is seen through', async () => {
    const tenant = await createTenant(server);
    tenant.upstream.answer = () => sleep(200);
    const run = await tenant.run();
    const [gateway, policy] = [live('gateway'), live('policy')];
    policy.pause();
    onTestFinished(() => policy.resume());
    const first = run.call('shop.refund', {}, 'once').catch(() => {});
    await sleep(300);
    const stopped = gateway.stop();
    await sleep(300);
    policy.resume();
    await first;
    expect(await stopped).toBe(0);

    await gateway.start();
    expect(await ok(run.call('shop.refund', {}, 'once'))).toMatchObject({ state: 'SUCCEEDED' });
    expect(tenant.upstream.calls).toHaveLength(1);
  });

  test('a draining executor finishes a write, and still hears that a read was cancelled', async () => {
    const tenant = await createTenant(server);
    const release = tenant.upstream.hold();
    const [reader, writer] = [await tenant.run(), await tenant.run()];
    const [read, write] = [reader.call('shop.order'), writer.call('shop.refund')];
    await expect.poll(() => tenant.upstream.calls.length).toBe(2);

    const executor = live('executor');
    const stopped = executor.stop();
    await expect.poll(() => health(executor)).toBe('503 draining');
    await ok(reader.cancel());
    expect(await ok(read)).toMatchObject({ state: 'FAILED', error: { code: 'aborted' } });
    release();
    expect([(await ok(write)).state, await stopped]).toEqual(['SUCCEEDED', 0]);
  });

  test('a drain is bounded: a write that outlasts it is UNKNOWN', async () => {
    await live('executor')?.stop();
    const executor = await mesh.addReplica('executor', ['--drain', '200ms']);
    await executor.start();
    const tenant = await createTenant(server);
    tenant.upstream.hold();
    const write = (await tenant.run()).call('shop.refund');
    await expect.poll(() => tenant.upstream.calls.length).toBe(1);
    expect(await executor.stop()).toBe(0);
    expect(await ok(write)).toMatchObject({ state: 'UNKNOWN', error: { message: expect.stringContaining('stopped') } });
    await executor.start();
  });

  test.each([
    ['nats', 'kill', 'start', '503 no bus'],
    ['postgres', 'kill', 'start', '503 no database'],
    ['postgres', 'pause', 'resume', '503 no database'],
  ])('every service rides out %s: %s, then %s', async (name, fault, remedy, unready) => {
    const run = await (await createTenant(server)).run();
    const replicas = mesh.replicas.filter(({ running }) => running);
    await mesh[name][fault]();
    await expect.poll(() => health(live('executor'))).toBe(unready);
    expect(await health(live('executor'), '/healthz')).toBe('200 ok');

    await mesh[name][remedy]();
    await expect.poll(async () => (await run.call('shop.refund')).body.state).toBe('SUCCEEDED');
    await expect.poll(() => Promise.all(replicas.map((it) => health(it)))).toEqual(replicas.map(() => '200 ok'));
  });
});
