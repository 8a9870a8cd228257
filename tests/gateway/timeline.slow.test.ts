import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

const rules = [
  { id: 'basics', allow: ['shop.order', 'model.*'] },
  { id: 'small', allow: 'shop.refund', when: { 'args.amount': { lte: 100 } }, otherwise: 'ask' },
  { id: 'no-mail', deny: 'shop.email' },
];

/** Oldest first. */
async function timelineOf(viewer, run, query = '') {
  const entries = [];
  for (let cursor = ''; cursor !== undefined; ) {
    const { items, nextCursor } = await ok(viewer.get(`/v1/agent-runs/${run.id}/timeline?${query}${cursor}`));
    entries.push(...items);
    cursor = nextCursor === null ? undefined : `&cursor=${nextCursor}`;
  }
  return entries.reverse();
}

async function busyRun() {
  const tenant = await sluice.tenant({ rules });
  const run = await tenant.run({ request: 'Refund ana@example.com.' });
  await ok(run.call('shop.order', { id: 'private-order' }));
  await run.call('shop.email', { to: 'ana@example.com' });
  const child = await run.child({ tools: ['shop.order'] });
  await ok(tenant.owner.post(`${run.path}/messages`, { text: 'Make it 500.' }));
  const parked = await ok(run.call('shop.refund', { to: 'ana@example.com', amount: 500 }));
  return { tenant, run, child, parked };
}

test('a timeline has every proposal once, with where it stopped, in the same order at any page size', async () => {
  const { tenant, run, child, parked } = await busyRun();
  const approver = await tenant.person('approver');
  await ok(tenant.vote(approver, parked.approvalId));
  await ok(run.get(`/v1/effects/${parked.id}?wait=10`));
  const rejected = await ok(run.call('shop.refund', { amount: 900 }));
  await ok(tenant.vote(approver, rejected.approvalId, 'reject'));
  await ok(run.cancel());
  await run.call('shop.order');

  const entries = await timelineOf(tenant.owner, run);
  expect(entries).toMatchObject([
    { kind: 'opened', actor: 'the-owner' },
    { kind: 'call', tool: 'shop.order', state: 'SUCCEEDED', rule: 'basics', durationMs: expect.any(Number) },
    { kind: 'labelled', labels: { tainted: true } },
    {
      state: 'DENIED',
      denial: { control: 4, rule: 'no-mail' },
      args: { to: 'ana@example.com' },
      origins: { to: 'request' },
    },
    { kind: 'child', runId: child.id, state: 'CANCELLED' },
    { kind: 'message', text: 'Make it 500.' },
    { state: 'SUCCEEDED', approval: { state: 'APPROVED', votes: [{ subject: 'the-approver', decision: 'approve' }] } },
    { state: 'DENIED', denial: { control: 5 }, args: { amount: 900 } },
    { kind: 'cancelled', actor: 'the-owner' },
    { kind: 'sealed', state: 'CANCELLED' },
    { state: 'DENIED', denial: { control: 6, code: 'run_closed' } },
  ]);
  for (const limit of [1, 2, 3]) expect(await timelineOf(tenant.owner, run, `limit=${limit}`)).toEqual(entries);
  const denied = await timelineOf(tenant.owner, run, 'denied=true&limit=1');
  expect(denied.map(({ denial }) => denial.control)).toEqual([4, 5, 6]);
  expect(denied[1].args).toEqual({ amount: 900 });
});

test('an approver sees only the arguments that a person was asked about, and strangers and agents see nothing', async () => {
  const { tenant, run } = await busyRun();
  const approver = await tenant.person('approver');
  const entries = await timelineOf(approver, run);
  expect(entries.filter(({ args }) => args)).toMatchObject([{ state: 'AWAITING_APPROVAL', args: { amount: 500 } }]);
  expect(JSON.stringify(entries)).not.toMatch(/private-order|Make it/);
  const one = `${run.path}/timeline/${entries[1].seq}`;
  expect(await ok(approver.get(one))).toEqual({ ...entries[1], withheld: 'hidden' });

  const stranger = await tenant.person('member');
  for (const path of [`${run.path}/timeline`, one]) {
    expect([(await stranger.get(path)).status, (await run.get(path)).status]).toEqual([404, 403]);
  }
  const own = await tenant.run({}, stranger);
  expect((await stranger.get(`${own.path}/timeline/${entries[1].seq}`)).status).toBe(404);
});

test('large arguments are left out of a page and read on their own, and erased ones are shown as erased', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const text = 'x'.repeat(100_000);
  await ok(run.call('shop.email', { text }));
  const [, call] = await timelineOf(tenant.owner, run);
  expect(call).toMatchObject({ withheld: 'large', summary: expect.stringContaining('more characters') });
  expect(call.args).toBeUndefined();
  expect((await ok(tenant.owner.get(`${run.path}/timeline/${call.seq}`))).args).toEqual({ text });

  await ok(tenant.operator.post('/v1/erasures', { owner: 'the-owner' }));
  await expect
    .poll(async () => (await timelineOf(tenant.operator, run)).slice(0, 2), { timeout: 20_000 })
    .toMatchObject([{ withheld: 'erased' }, { withheld: 'erased', state: 'SUCCEEDED' }]);
  expect(await ok(tenant.operator.get(`${run.path}/abilities`))).toMatchObject({ steer: false, continue: false });
});

test('each role is told what it can do, and that is what it can do', async () => {
  const tenant = await sluice.tenant();
  const people = { owner: tenant.owner };
  for (const role of ['admin', 'approver', 'auditor']) people[role] = await tenant.person(role);
  const expected = {
    owner: ['steer', 'readResults', 'readFiles'],
    admin: ['resolve', 'readResults', 'readFiles', 'readEvidence'],
    approver: ['resolve'],
    auditor: ['readResults', 'readFiles', 'readEvidence'],
  };
  for (const [name, person] of Object.entries(people)) {
    const run = await tenant.run();
    const can = await ok(person.get(`${run.path}/abilities`));
    expect(Object.keys(can).filter((key) => can[key])).toEqual(expected[name]);
    expect((await person.post(`${run.path}/messages`, { text: 'Hello.' })).status === 200).toBe(can.steer);
    const { canCancel } = await ok(person.get(run.path));
    expect((await run.cancel(person)).status === 202).toBe(canCancel);
    expect((await ok(person.get(run.path))).canCancel).toBe(false);
  }
});

test("a hosted run's timeline has its model's words, and runs are listed by what they are for", async () => {
  const provider = await useProvider([{ text: 'Looking.', calls: [{ name: 'shop_order' }] }, 'It has shipped.']);
  const file = {
    models: { main: provider.model() },
    agents: { support: { model: 'main', recall: false } },
    workflows: { support: { steps: [{ id: 'order', tool: 'shop.order' }] } },
  };
  const tenant = await sluice.tenant({ file });
  const hosted = await tenant.run({ agent: 'support', input: { order: 7 } });
  const flow = await tenant.run({ workflow: 'support' });
  const outside = await tenant.run({}, await tenant.person('member', 'bo'));
  const child = await outside.child();
  await expect
    .poll(() => Promise.all([hosted.state(), flow.state()]), { timeout: 20_000 })
    .toEqual(['COMPLETED', 'COMPLETED']);

  const entries = await timelineOf(tenant.owner, hosted);
  expect(entries[0].input).toEqual({ order: 7 });
  expect(entries.filter(({ kind }) => kind === 'said' || kind === 'call')).toMatchObject([
    { tool: 'model.generate', withheld: 'hidden', cost: { tokens: 110 } },
    { text: 'Looking.', answer: false },
    { tool: 'shop.order' },
    { tool: 'model.generate' },
    { text: 'It has shipped.', answer: true },
  ]);
  expect(await ok(tenant.owner.get(`${hosted.path}/abilities`))).toMatchObject({ continue: true, readPlan: false });
  expect(await ok(tenant.owner.get(`${flow.path}/abilities`))).toMatchObject({ continue: false, readPlan: true });

  const listed = async (query, by = tenant.operator) =>
    (await ok(by.get(`/v1/agent-runs?${query}`))).items.map(({ id }) => id);
  expect(await listed('agent=support')).toEqual([hosted.id]);
  expect(await listed('workflow=support')).toEqual([flow.id]);
  expect(await listed('active=true')).toEqual([child.id, outside.id]);
  expect(await listed('owner=bo&topLevel=true')).toEqual([outside.id]);
  expect(await listed(`parentId=${outside.id}`)).toEqual([child.id]);
  expect(await listed('owner=bo', tenant.owner)).toEqual([]);
});
