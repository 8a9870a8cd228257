// Backups between the two databases, under load, damaged and interrupted.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { sha256 } from '#contracts/json';
import { LEFT_OUT } from '#infra/database/catalogue';
import { packageFile } from '#infra/package-file';
import { openPlatform } from '#infra/platform';
import { verifyEvidence } from '../../services/evidence/verify/index.ts';
import { streamOf } from '../evidence/ledgers.ts';
import { backUp, copyKey, emptyDirectory, on, refusal, restore } from '../recovery/backends.ts';
import { keepBusy } from '../recovery/traffic.ts';
import { apiOf, createTenant, ok } from '../support/api.ts';
import { freshBackend, scratchFolder } from '../support/backend.ts';
import { cli, spawnUp } from '../support/process.ts';

const patience = { timeout: 300_000 };

async function sql({ env }, text) {
  const client = new pg.Client(env.DATABASE_URL);
  await client.connect();
  return client
    .query(text)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

/** An empty database whose owner is no superuser, as a hosted Postgres gives. */
async function ownedBackend() {
  const cluster = { env: inject('backend').servers };
  const backend = await freshBackend();
  // The services' roles belong to the server, and any migration makes them.
  await (await openPlatform(await freshBackend())).close();
  await sql(backend, 'create extension vector');
  const url = new URL(backend.env.DATABASE_URL);
  url.username = `owner_${randomUUID().slice(0, 8)}`;
  await sql(cluster, `create role ${url.username} login createrole`);
  await sql(cluster, `alter database ${url.pathname.slice(1)} owner to ${url.username}`);
  await sql(
    cluster,
    `grant sluice_gateway, sluice_evidence, sluice_executor, sluice_identity, sluice_memory to ${url.username}`,
  );
  return { ...backend, env: { ...backend.env, DATABASE_URL: url.href } };
}

const operatorOf = (server, { id }) => apiOf(server, server.operatorToken, { 'sluice-tenant': id });
const exportOf = async (api, query = '') => (await api.get(`/v1/evidence/export${query}`)).text;

/** Each table's rows, as the file has them. */
function tablesIn(file) {
  const tables = {};
  let rows;
  for (const line of readFileSync(file, 'utf8').split('\n').slice(1, -2)) {
    if (line.startsWith('[')) rows.push(line);
    else {
      rows = [];
      tables[JSON.parse(line).table] = rows;
    }
  }
  for (const each of Object.values(tables)) each.sort();
  return tables;
}

/** A backup that Sluice of another release could have written. */
function rewritten(text, edit) {
  const body = edit(text.replace(/.*\n$/, ''));
  return `${body}{"sha256":"${sha256(body)}"}\n`;
}

test('a backup goes from the embedded database to Postgres and back, exactly', patience, async () => {
  const embedded = emptyDirectory();
  const server = { ...(await spawnUp(embedded).ready()) };
  const tenant = await createTenant(server);
  await ok(tenant.operator.put('/v1/secrets/shop-key', { value: 'a-secret-value' }));
  await tenant.reapply((file) => {
    file.connectors.shop.headers = { authorization: '${secret:shop-key}' };
  });
  const gone = await createTenant(server);
  await ok(gone.operator.request('DELETE', `/v1/tenants/${gone.id}`));
  const run = await tenant.run({}, await tenant.person('member', 'zoë "\\ 😀 \u2028'));
  const large = await ok(run.call('shop.refund', { text: '😀\u0000\n'.repeat(200_000), amount: 0.1 }));
  await ok(run.post(`${run.path}/finish`));
  const memory = await ok(tenant.owner.post('/v1/memories', { text: 'I like tea 😀' }));
  const { previousKey: key } = await ok(tenant.operator.post('/v1/keys/ledger/rotate'));

  const early = join(scratchFolder(), 'early');
  expect(await on(embedded, ['backup', early])).toEqual(refusal('already running'));
  expect(readdirSync(join(early, '..'))).toEqual([]);
  await server.kill('SIGTERM');

  const [postgres, again] = [await ownedBackend(), emptyDirectory()];
  const first = await backUp(embedded);
  expect((await restore(postgres, first)).tenants.map((each) => each.tenant)).toEqual([tenant.id]);
  await restore(again, await backUp(postgres));

  const halted = { 'gateway.tenants': [], 'evidence.heads': [], 'evidence.events': [], 'gateway.usage': [] };
  const [before, after] = [tablesIn(first), tablesIn(await backUp(again))];
  expect({ ...after, ...halted }).toEqual({ ...before, ...halted });
  expect(after['evidence.events']).toEqual(expect.arrayContaining(before['evidence.events']));
  expect(after['evidence.events']).toHaveLength(before['evidence.events'].length + 3);

  expect(await on(again, ['up', '--port', '0'])).toEqual(refusal('master.key is missing'));
  for (const backend of [postgres, again]) {
    copyKey(embedded, backend);
    const up = await spawnUp(backend).ready();
    const operator = operatorOf(up, tenant);
    expect((await ok(operator.get(`/v1/effects/${large.id}`))).result).toEqual(large.result);
    expect((await ok(operator.get('/v1/memories?owner=the-owner&query=tea'))).items).toEqual([memory]);
    await ok(operator.post(`/v1/tenants/${tenant.id}/resume`));
    await ok(apiOf(up, (await ok(operator.post('/v1/agent-runs', { request: 'More.' }))).token).call('shop.refund'));
    expect(tenant.upstream.calls.pop().headers.authorization).toBe('a-secret-value');
    expect(await verifyEvidence(streamOf(await exportOf(operator)), { key })).toMatchObject({ sound: true });
    await up.kill('SIGTERM');
  }

  // What the catalogue cannot tell a backup.
  const names = LEFT_OUT.map((name) => `to_regclass('${name}') is not null`);
  expect(await sql(postgres, `select ${names.join(' and ')} as known`)).toEqual([{ known: true }]);
  expect(await sql(postgres, 'select sequencename from pg_sequences')).toEqual([]);
});

test('a backup of a busy Postgres is one moment, and a later checkpoint shows the rollback', patience, async () => {
  const live = await ownedBackend();
  const server = await spawnUp(live).ready();
  const tenants = [await createTenant(server), await createTenant(server)];
  const [{ id, owner, operator, person }] = tenants;
  for (let opened = 0; opened < 1200; opened += 50) {
    await Promise.all(Array.from({ length: 50 }, () => tenants[0].run()));
  }
  const runs = await Promise.all(tenants.map((tenant) => tenant.run()));
  const dismissed = await person('admin');
  const stop = keepBusy([...runs, ...runs, ...runs].map((run) => () => ok(run.call('shop.refund'))));
  const file = await backUp(live);
  await stop();
  await ok(operator.post('/v1/tokens/revoke', { subject: 'the-admin' }));
  await ok(owner.post('/v1/agent-runs', { request: 'After the backup.' }));
  const later = join(scratchFolder(), 'later.jsonl');
  writeFileSync(later, await exportOf(operator));
  const { key } = await ok(operator.get('/v1/evidence/checkpoint'));
  await server.kill();

  const copy = await ownedBackend();
  const restored = await restore(copy, file);
  expect(restored.tenants).toContainEqual(expect.objectContaining({ tenant: id, cancelledRuns: 1201 }));
  copyKey(live, copy);
  const up = await spawnUp(copy).ready();
  expect((await dismissed.at(up).get('/v1/agent-runs')).status).toBe(401);
  for (const tenant of tenants) {
    const api = operatorOf(up, tenant);
    const verdict = await verifyEvidence(streamOf(await exportOf(api)), await ok(api.get('/v1/evidence/checkpoint')));
    expect(verdict).toMatchObject({ sound: true });
    expect(verdict.notShown).not.toContainEqual(expect.stringContaining('not sealed'));
  }
  const input = await exportOf(operatorOf(up, { id }));
  expect(await cli(['audit', 'verify', '-', '--key', key, '--since', later], { input })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/rolled back.*records a restore/),
  });
});

test('a bad or interrupted restore leaves nothing, and an older backup is migrated', patience, async () => {
  const source = await freshBackend();
  const server = await spawnUp(source).ready();
  const tenant = await createTenant(server);
  const file = await backUp(source);
  await server.kill();
  const text = readFileSync(file, 'utf8');
  expect(await on(source, ['backup', file])).toEqual(refusal('never replaces a file'));
  expect(await on(source, ['restore', file])).toEqual(refusal('not empty'));
  expect((await on(source, ['backup', '-'])).stdout).toMatch(/^\{"format".*\{"sha256":"\w+"\}\n$/s);
  const nowhere = join(scratchFolder(), 'nowhere');
  expect(await on({ dataDirectory: nowhere, env: {} }, ['backup', '-'])).toEqual(refusal('no database'));
  expect(existsSync(nowhere)).toBe(false);

  const target = await freshBackend();
  expect(await on(target, ['backup', '-'])).toEqual(refusal('nothing of Sluice'));
  const schemas = () => sql(target, `select from pg_namespace where nspname in ('sluice', 'gateway')`);
  for (const [input, words] of [
    ['', 'is empty'],
    ['PGDMP', 'not a Sluice backup'],
    [text.slice(0, text.length / 2), 'cut short'],
    [text + text, 'altered'],
    [text.replace('the-owner', 'the-thief'), 'altered'],
    [text.replace('"gateway.runs"', '"gateway.ruins"'), 'altered'],
    [text.replace('sluice:v1:', 'sluice:v2:'), 'newer release'],
    [rewritten(text, (body) => body.replace('.sql"]', '.sql","999-later.sql"]')), 'newer release'],
    [rewritten(text, (body) => body.replace(/\{"table":"gateway.runs".*\n/, '')), 'lacks the table gateway.runs'],
    [rewritten(text, (body) => body.replace('"gateway.runs"', '"pg_catalog.pg_authid"')), 'not as its migrations'],
  ]) {
    expect(await on(target, ['restore', '-'], input), words).toEqual(refusal(words));
    expect(await schemas()).toEqual([]);
  }

  // Killed with its rows written, while it waits for the end of the file.
  const child = spawn(process.execPath, [packageFile('dist/cli.js'), 'restore', '-'], { env: target.env });
  onTestFinished(() => child.kill('SIGKILL'));
  child.stdin.write(text);
  const lastTable = Object.keys(tablesIn(file)).at(-1);
  const waiting = `select from pg_stat_activity where datname = current_database() and state = 'idle in transaction' and query = 'delete from only ${lastTable}'`;
  await expect.poll(() => sql(target, waiting), { timeout: 60_000 }).toHaveLength(1);
  child.kill('SIGKILL');
  await once(child, 'close');
  expect(await schemas()).toEqual([]);

  const older = rewritten(text, (body) =>
    body.replace(/,"006-[^\]]*\]/, ']').replace(/\{"table":"(\w+\.keyring|memory\.\w+)".*\n(\[.*\n)*/g, ''),
  );
  expect(await on(target, ['restore', '-'], older)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(tenant.id),
  });
  const applied = 'select name from sluice.migrations order by name';
  expect(await sql(target, applied)).toEqual(await sql(source, applied));
});
