import { expect, onTestFinished, test, vi } from 'vitest';
import { mentions } from '../../services/gateway/erasure/mention.ts';
import { openHosted, runHosted } from '../cognition/support.ts';
import { allowAll, ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice({ leaseMs: 1500 });
const soon = { timeout: 40_000, interval: 100 };
const rules = [...allowAll, { ask: 'shop.refund', when: { 'args.amount': { gt: 100 } } }];
const ANA = 'ana@example.com';

async function erase(tenant, whom) {
  const { id } = await ok(tenant.operator.post('/v1/erasures', whom));
  const look = () => ok(tenant.operator.get(`/v1/erasures/${id}`));
  await expect.poll(async () => (await look()).state, soon).toBe('DONE');
  return look();
}

/** All that can still be read of the tenant's payloads, in a file that the verifier has found sound. */
async function disclosed(tenant) {
  const { text } = await tenant.operator.get('/v1/evidence/export?disclose=true');
  expect(await tenant.verify(text)).toMatchObject({ sound: true });
  return text;
}

const textsOf = async (api, query = '') => (await ok(api.get(`/v1/memories${query}`))).items.map(({ text }) => text);

test("an owner's runs, files and memories go, every view says so on every gateway, and the name is free", async () => {
  const tenant = await sluice.tenant({ rules });
  const { owner, operator } = tenant;
  const run = await tenant.run({ request: 'Plan my zebra trip', project: 'trip' });
  const sent = await ok(run.call('shop.email', { body: 'zebra' }, 'key'));
  await ok(run.call('memory.remember', { text: 'I like a zebra' }));
  await ok(owner.request('PUT', '/v1/projects/trip/file?path=zebra.txt', Buffer.from('stripes')));
  const parked = await ok(run.call('shop.refund', { amount: 500, note: 'zebra' }));
  const bo = await tenant.person('member', 'bo');
  const bos = await tenant.run({ request: 'Feed the heron' }, bo);
  await ok(bos.call('memory.remember', { text: 'I like a heron' }));

  const elsewhere = operator.at(await sluice.secondGateway());
  const paths = [run.path, `/v1/effects/${sent.id}`, `/v1/approvals/${parked.approvalId}`];
  const views = (api) => Promise.all(paths.map((path) => ok(api.get(path))));
  for (const view of await views(elsewhere)) expect(JSON.stringify(view)).toContain('zebra');

  expect((await owner.post('/v1/erasures', { owner: 'the-owner' })).status).toBe(403);
  expect(await erase(tenant, { owner: 'the-owner' })).toMatchObject({ owner: 'the-owner' });
  for (const api of [operator, elsewhere]) {
    expect(await views(api)).toMatchObject([
      { erased: true, request: '', state: 'CANCELLED' },
      { erased: true, state: 'SUCCEEDED' },
      { erased: true, state: 'LAPSED', summary: 'shop.refund (erased)' },
    ]);
    for (const list of ['agent-runs', 'effects', 'approvals?state=LAPSED', 'erasures']) {
      expect(JSON.stringify(await ok(api.get(`/v1/${list}`)))).not.toContain('zebra');
    }
  }
  expect(await ok(run.call('shop.email', { body: 'zebra' }, 'key'))).toMatchObject({ id: sent.id, erased: true });
  expect((await run.call('shop.email', { body: 'a later zebra' })).body).toMatchObject({ code: 'run_closed' });
  expect((await operator.get(`${run.path}/events`)).text).toContain('event: run.sealed');
  expect(tenant.upstream.calls).toHaveLength(1);

  const text = await disclosed(tenant);
  expect([text.includes('zebra'), text.includes('heron'), text.includes('"erased":true')]).toEqual([false, true, true]);
  const keys = await sluice.sql('select id from gateway.data_keys where tenant = $1 order by id', [tenant.id]);
  expect(keys.map(({ id }) => id)).toEqual(['payloads', 'payloads/bo']);
  expect([await textsOf(owner), await textsOf(bo)]).toEqual([[], ['I like a heron']]);
  expect((await ok(owner.get('/v1/projects'))).items).toEqual([]);

  const afresh = await tenant.run({ request: 'Start again' });
  await ok(afresh.call('memory.remember', { text: 'A new start' }));
  expect([(await afresh.view()).request, await textsOf(owner)]).toEqual(['Start again', ['A new start']]);
});

test('a write in flight ends first, and no run is opened for the owner meanwhile', async () => {
  const tenant = await sluice.tenant();
  const account = await tenant.person('agent', 'the-bot');
  let release;
  tenant.upstream.answer = () => new Promise((resolve) => (release = () => resolve({ body: 'a late zebra' })));
  const writing = account.call('shop.email');
  await expect.poll(() => release).toBeDefined();
  const { id } = await ok(tenant.operator.post('/v1/erasures', { owner: 'the-bot' }));
  expect((await ok(tenant.operator.post('/v1/erasures', { owner: 'the-bot' }))).id).toBe(id);
  const backend = await tenant.person('backend');
  expect((await backend.post('/v1/agent-runs', { request: 'x', onBehalfOf: 'the-bot' })).status).toBe(409);

  release();
  await writing;
  await erase(tenant, { owner: 'the-bot' });
  expect(await disclosed(tenant)).not.toContain('zebra');
  tenant.upstream.answer = () => ({});
  expect((await ok(account.call('shop.email'))).state).toBe('SUCCEEDED');
});

test("a subject's calls and their copies go, and other people's stay", async () => {
  const provider = await useProvider('She lives on Zebra Road.');
  const file = { models: { main: provider.model() }, memory: { embedder: 'main' } };
  const tenant = await sluice.tenant({ rules, file });
  const task = await tenant.run({ request: `Refund ${ANA}` });
  await ok(task.call('shop.refund', { to: ' Ana@Example.com', amount: 5, address: 'Zebra Road' }));
  await ok(task.call('model.generate', { prompt: 'Where is Zebra Road?' }));
  await ok(task.call('shop.email', { body: `Dear\n${ANA}, of Zebra Road` }));
  await ok(task.call('shop.refund', { to: 'joana@example.com', amount: 6 }));
  await ok(task.call('memory.remember', { text: 'She moved to Zebra Road', subject: ANA }));
  await ok(task.call('knowledge.remember', { text: `${ANA} keeps a zebra` }));
  await ok(task.call('memory.remember', { text: 'Herons fish' }));

  const reader = await tenant.run({ request: 'Who moved?' });
  await ok(reader.call('memory.search', { query: 'moved' }));
  await ok(reader.post(`${reader.path}/finish`, { output: 'Someone on Zebra Road' }));
  const account = await tenant.person('agent', 'the-bot');
  const parked = await ok(account.call('shop.refund', { to: ANA, amount: 500 }));
  const bos = await ok(account.call('shop.refund', { to: 'bo@example.com', amount: 500 }));

  expect((await erase(tenant, { subject: ANA })).removed.memories).toBe(2);
  const text = await disclosed(tenant);
  expect(text).not.toMatch(/zebra|[^o]ana@example/i);
  for (const kept of ['joana@example.com', 'bo@example.com', 'Herons fish', 'Who moved?']) expect(text).toContain(kept);
  expect([await textsOf(tenant.owner), await textsOf(tenant.operator, '?knowledge=true')]).toEqual([
    ['Herons fish'],
    [],
  ]);
  expect(await task.view()).toMatchObject({ state: 'CANCELLED', erased: true });
  expect(await reader.view()).toMatchObject({ state: 'COMPLETED', request: 'Who moved?', erased: true });

  // The account's run needed none of it, and goes on.
  expect((await tenant.effect(parked.id)).state).toBe('DENIED');
  await ok(tenant.vote(tenant.operator, bos.approvalId));
  expect((await ok(account.get(`/v1/effects/${bos.id}?wait=20`))).state).toBe('SUCCEEDED');
  const [{ seq }] = await tenant.events('erasure.requested');
  const [name] = await sluice.sql('select sealed from gateway.payloads where tenant = $1 and seq = $2', [
    tenant.id,
    seq,
  ]);
  expect(name.sealed).toHaveLength(0);
});

test("a subject is followed through an agent's journal and conversation, and a workflow's steps", async () => {
  const refund = { to: ANA, amount: 5, address: 'Zebra Road' };
  const provider = await useProvider([{ calls: [{ name: 'shop_refund', input: refund }] }, 'Sent to Zebra Road.']);
  const agents = { clerk: { model: 'main', tools: ['shop.*'] } };
  const steps = [{ id: 'refund', tool: 'shop.refund', args: { to: { $from: 'input.to' }, amount: 500 } }];
  const tenant = await sluice.tenant({
    rules,
    file: { models: { main: provider.model() }, agents, workflows: { refund: { steps } } },
  });
  const first = await runHosted(tenant, { agent: 'clerk', request: 'Refund the last order.' });
  const second = await runHosted(tenant, { continues: first.id, request: 'Where did it go?' });
  expect(second.output).toContain('Zebra');
  const waiting = await openHosted(tenant, { workflow: 'refund', input: { to: ANA } });
  await waiting.approval();

  await erase(tenant, { subject: ANA });
  expect(await disclosed(tenant)).not.toMatch(/zebra|ana@example/i);
  expect(await waiting.view()).toMatchObject({ state: 'CANCELLED', erased: true });
  for (const list of ['agent-runs', 'effects', 'approvals?state=LAPSED', 'models']) {
    expect(JSON.stringify(await ok(tenant.operator.get(`/v1/${list}`)))).not.toMatch(/zebra|ana@example/i);
  }
  const third = await tenant.owner.post('/v1/agent-runs', { continues: second.id, request: 'And then?' });
  expect([third.status, third.body.code]).toEqual([410, 'erased']);
});

test("an account's parked model call lapses if the subject is among its masked values", async () => {
  const provider = await useProvider('unused');
  const file = { models: { main: provider.model() }, mask: { builtIn: ['email'] } };
  const tenant = await sluice.tenant({ rules: [...allowAll, { ask: 'model.*' }], file });
  const account = await tenant.person('agent');
  const call = (tool, args) => ok(account.post('/v1/effects', { tool, args }, { 'idempotency-key': tool }));
  await call('memory.remember', { text: 'Likes tea', subject: ANA });
  const { approvalId } = await call('model.generate', { prompt: `Greet ${ANA}` });
  await erase(tenant, { subject: ANA });
  expect((await ok(tenant.operator.get(`/v1/approvals/${approvalId}`))).state).toBe('LAPSED');
  expect(await disclosed(tenant)).not.toContain(ANA);
});

test.each([{ owner: 'the-owner' }, { subject: ANA }])('erasing %o survives faults and a restart', async (whom) => {
  const tenant = await sluice.tenant();
  const run = await tenant.run({ request: `A zebra for ${ANA}` });
  await ok(run.call('shop.refund', { to: ANA, item: 'zebra' }));
  await ok(run.call('memory.remember', { text: 'zebra', subject: ANA }));

  await sluice.stop('memory');
  const { id } = await ok(tenant.operator.post('/v1/erasures', whom));
  const look = () => ok(tenant.operator.get(`/v1/erasures/${id}`));
  await expect.poll(run.state, soon).toBe('CANCELLED');
  expect((await look()).state).toBe('RUNNING');
  await sluice.restart('gateway');

  // The first removal of each kind is made, and its answer is lost.
  const { bus, db } = sluice.groundOf('gateway');
  const lost = new Set();
  const loseFirst = (object, method, kindOf) => {
    const original = object[method].bind(object);
    const spy = vi.spyOn(object, method).mockImplementation(async (...args) => {
      const [answer, kind] = [await original(...args), kindOf(...args)];
      if (!kind || lost.has(kind)) return answer;
      lost.add(kind);
      throw new Error('The answer was lost.');
    });
    onTestFinished(() => spy.mockRestore());
  };
  loseFirst(bus, 'call', (name) => name === 'memory.erase' && name);
  loseFirst(db, 'query', (_tenant, text) => text.startsWith('update gateway.payloads') && 'payloads');
  await sluice.start('memory');
  await expect.poll(async () => (await look()).state, soon).toBe('DONE');

  expect(lost.size).toBe(2);
  expect(await disclosed(tenant)).not.toContain('zebra');
  expect([(await run.view()).request, await textsOf(tenant.owner)]).toEqual(['', []]);
  expect(await tenant.events('erasure.completed')).toHaveLength(1);
});

test('deleting a tenant erases its memory', async () => {
  const tenant = await sluice.tenant();
  await ok(tenant.owner.post('/v1/memories', { text: 'zebra' }));
  const left = async () =>
    (await sluice.groundOf('gateway').bus.call('memory.list', { tenant: tenant.id, owner: 'the-owner' })).items;
  expect(await left()).toHaveLength(1);
  await tenant.operator.request('DELETE', `/v1/tenants/${tenant.id}`);
  await expect.poll(left, soon).toEqual([]);
});

test('a mention is the whole name, however it is cased or escaped', () => {
  const twice = JSON.stringify({ body: JSON.stringify({ text: 'Hi\nO"Neil' }) });
  const found = [
    [twice, 'o"neil'],
    ['{"a":"Jos\\u00e9."}', 'JOSÉ'],
    ['{"a":"请给王芳退款"}', '王芳'],
    ['{"id":42}', '42'],
    ['{"url":"/users/ana%40example.com"}', ANA],
  ];
  for (const [payload, subject] of found) expect(mentions(payload, subject), subject).toBe(true);
  expect([mentions('{"id":1425}', '42'), mentions('"joana@example.com"', ANA)]).toEqual([false, false]);
});
