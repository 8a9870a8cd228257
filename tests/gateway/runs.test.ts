import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '#contracts/limits';
import { apiOf, ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

test('an agent finishes its run with an output, and its children with it', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const child = await run.child();
  await ok(run.post(`${run.path}/finish`, { output: { refunded: 5 } }));
  expect(await ok(tenant.owner.get(run.path))).toMatchObject({
    state: 'COMPLETED',
    output: { refunded: 5 },
    stopReason: 'finished',
  });
  expect(await child.view()).toMatchObject({ state: 'COMPLETED', stopReason: 'parent', parentId: run.id });
  expect((await run.post(`${run.path}/children`, {})).body.code).toBe('run_closed');
});

test('opening is idempotent under a key, per person', async () => {
  const tenant = await sluice.tenant();
  const open = (by, request) => by.post('/v1/agent-runs', { request }, { 'idempotency-key': 'ticket-7' });
  const [first, second] = await Promise.all([ok(open(tenant.owner, 'A')), ok(open(tenant.owner, 'A'))]);
  expect(second.id).toBe(first.id);
  expect((await open(tenant.owner, 'B')).status).toBe(422);
  expect((await ok(open(await tenant.person('member'), 'A'))).id).not.toBe(first.id);
});

test('only a backend opens a run for an end user, who then owns it', async () => {
  const tenant = await sluice.tenant({
    rules: [{ allow: '*', when: { 'args.customer': { eq: { $from: 'run.context.customer' } } } }],
  });
  const [backend, user, admin] = [
    await tenant.person('backend'),
    await tenant.person('member', 'user-7'),
    await tenant.person('admin'),
  ];
  expect((await admin.post('/v1/agent-runs', { request: 'x', onBehalfOf: 'user-7' })).status).toBe(403);
  expect((await user.post('/v1/agent-runs', { request: 'x', context: { customer: 'someone-else' } })).status).toBe(403);

  const run = await tenant.run({ onBehalfOf: 'user-7', context: { customer: 'c7' } }, backend);
  expect([
    (await run.call('shop.order', { customer: 'c7' })).status,
    (await run.call('shop.order', { customer: 'c8' })).status,
  ]).toEqual([200, 403]);
  expect(await ok(backend.get(run.path))).toMatchObject({
    owner: 'user-7',
    openedBy: 'the-backend',
    context: { customer: 'c7' },
  });
  expect(await ok(user.get(run.path))).not.toHaveProperty('context');

  expect((await user.post(`${run.path}/token`)).status).toBe(403);
  const renewed = apiOf(sluice, (await ok(backend.post(`${run.path}/token`))).token);
  await ok(renewed.call('shop.order', { customer: 'c7' }));
  expect((await run.cancel(user)).status).toBe(202);
});

test("a run's rules narrow the tools they name, and alone they are the whole list", async () => {
  const tenant = await sluice.tenant();
  const small = { allow: 'shop.refund', when: { 'args.amount': { lte: 5 } } };
  const verdicts = async (narrowing) => {
    const run = await tenant.run(narrowing);
    const answers = await Promise.all([
      run.call('shop.refund', { amount: 5 }),
      run.call('shop.refund', { amount: 6 }),
      run.call('shop.order'),
      run.call('shop.email'),
    ]);
    return answers.map(({ status }) => status);
  };
  expect(await verdicts({ tools: ['shop.refund', 'shop.order'], rules: [small] })).toEqual([200, 403, 200, 403]);
  expect(await verdicts({ rules: [small] })).toEqual([200, 403, 403, 403]);
  expect(await verdicts({ rules: [{ deny: 'shop.email' }] })).toEqual([200, 200, 200, 403]);
  expect(await verdicts({ tools: [] })).toEqual([403, 403, 403, 403]);
});

test('a child expires no later than its parent, and runs nest only so deep', async () => {
  const tenant = await sluice.tenant();
  const expiresAt = new Date(Date.now() + 600_000).toISOString();
  let run = await tenant.run({ expiresAt });
  for (let depth = 1; depth < limits.runDepth; depth++) run = await run.child();
  expect((await run.view()).expiresAt).toBe(expiresAt);
  expect((await run.post(`${run.path}/children`, {})).status).toBe(409);
});

test('a cancel aborts reads, lets a write finish, and seals children first; the late success does not replace it', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const other = await sluice.secondGateway();
  const child = await run.child();
  const release = tenant.upstream.hold();
  const [read, write] = [run.at(other).call('shop.order'), child.at(other).call('shop.refund')];
  await expect.poll(() => tenant.upstream.calls.length).toBe(2);

  const first = await tenant.owner.post(`${run.path}/cancelar`);
  expect(first).toMatchObject({ status: 202, body: { state: 'CANCELLING' } });
  expect((await ok(run.cancel())).cancelRequestedAt).toBe(first.body.cancelRequestedAt);
  expect((await read).body).toMatchObject({ state: 'FAILED', error: { code: 'aborted' } });
  expect(await run.state()).toBe('CANCELLING');

  release();
  const { body } = await write;
  expect([body.state, await run.state()]).toEqual(['SUCCEEDED', 'CANCELLED']);
  expect((await tenant.events('run.sealed')).map(({ runId }) => runId)).toEqual([child.id, run.id]);
  expect((await tenant.events('run.cancel_requested'))[1]).toMatchObject({ actor: 'the-owner', inFlight: [body.id] });
});

test('a run is cancelled by its owner, an approver or an admin, and nobody else', async () => {
  const tenant = await sluice.tenant();
  for (const [role, status] of Object.entries({ member: 403, auditor: 403, backend: 403, approver: 202, admin: 202 })) {
    expect((await (await tenant.run()).cancel(await tenant.person(role))).status, role).toBe(status);
  }
});

test('a cancel needs only the gateway and the database, even a gateway that has just started', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  await sluice.stop('policy', 'executor', 'evidence', 'identity');
  await sluice.restart('gateway');
  expect(await run.cancel()).toMatchObject({ status: 202, body: { state: 'CANCELLED' } });
  expect((await tenant.owner.get(run.path)).status).toBe(503);
});

test('a wide tree is cancelled whole', async () => {
  const tenant = await sluice.tenant({ rules: [{ ask: '*' }] });
  const run = await tenant.run();
  await Promise.all(Array.from({ length: 60 }, async () => ok((await run.child()).call('shop.refund'))));
  await sluice.restart('gateway');
  expect((await ok(run.cancel())).state).toBe('CANCELLED');
  expect(await tenant.events('approval.lapsed')).toHaveLength(60);
});

test("an agent account's standing run rolls over when idle, and its keys and their labels outlive it", async () => {
  const idle = vi.spyOn(limits, 'standingRunIdleMs', 'get').mockReturnValue(300);
  onTestFinished(() => idle.mockRestore());
  const tenant = await sluice.tenant();
  const bot = await tenant.person('agent', 'bot');
  const runOf = ({ runId }) => ok(tenant.operator.get(`/v1/agent-runs/${runId}`));
  const first = await ok(bot.call('shop.refund', { n: 1 }, 'key'));
  await expect.poll(() => runOf(first)).toMatchObject({ kind: 'standing', state: 'COMPLETED', stopReason: 'idle' });

  idle.mockRestore();
  tenant.upstream.answer = () => ({ raw: '' });
  const second = await ok(bot.call('shop.email'));
  expect(await runOf(second)).toMatchObject({ state: 'RUNNING', labels: { tainted: false } });
  expect(await ok(bot.call('shop.refund', { n: 1 }, 'key'))).toEqual(first);
  expect((await runOf(second)).labels.tainted).toBe(true);
  expect(await ok(bot.get(`/v1/effects/${first.id}`))).toEqual(first);
  expect((await (await tenant.person('agent', 'other-bot')).get(`/v1/effects/${first.id}`)).status).toBe(404);
  expect(tenant.upstream.calls).toHaveLength(2);
});

test('after a cancel, only a person can reopen an agent account', async () => {
  const tenant = await sluice.tenant();
  const bot = await tenant.person('agent', 'bot');
  const { runId } = await ok(bot.call('shop.refund'));
  expect((await bot.post(`/v1/agent-runs/${runId}/finish`)).status).toBe(403);
  await ok(tenant.operator.post(`/v1/agent-runs/${runId}/cancel`));
  expect((await bot.call('shop.refund')).body).toMatchObject({ control: 6, detail: expect.stringContaining('reopen') });
  expect((await bot.post('/v1/agent-accounts/bot/reopen')).status).toBe(403);
  await ok((await tenant.person('approver')).post('/v1/agent-accounts/bot/reopen'));
  expect((await ok(bot.call('shop.refund'))).runId).not.toBe(runId);
});

test("a run's events stream until it seals, and resume from an id", async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const eventsOf = ({ text }) => [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  const following = tenant.owner.get(`${run.path}/events`);
  await ok(run.call('shop.refund'));
  await ok(run.cancel());
  const events = eventsOf(await following);
  expect(events.map(({ type }) => type)).toEqual([
    'run.opened',
    'effect.admitted',
    'effect.settled',
    'run.labelled',
    'run.cancel_requested',
    'run.sealed',
  ]);

  const resumed = eventsOf(await run.get(`${run.path}/events`, { 'last-event-id': events[3].seq }));
  expect(resumed).toEqual([{ ...events[4], actor: undefined }, events[5]]);
});

test('lists are paged, newest first, and hold only what the viewer may see', async () => {
  const tenant = await sluice.tenant();
  const theirs = await tenant.run({}, await tenant.person('member'));
  const ids = [];
  for (const _ of [1, 2, 3]) ids.unshift((await tenant.run()).id);
  const child = await theirs.child();
  const effects = [await ok(theirs.call('shop.refund')), await ok(child.call('shop.refund'))];
  const listed = async (by, path) => (await ok(by.get(path))).items.map(({ id }) => id);

  const page = await ok(tenant.owner.get('/v1/agent-runs?limit=2'));
  expect([
    ...page.items.map(({ id }) => id),
    ...(await listed(tenant.owner, `/v1/agent-runs?limit=2&cursor=${page.nextCursor}`)),
  ]).toEqual(ids);
  expect(await listed(await tenant.person('auditor'), '/v1/agent-runs?state=RUNNING')).toHaveLength(5);
  expect(await listed(theirs, '/v1/agent-runs')).toEqual([child.id, theirs.id]);
  expect(await listed(child, '/v1/effects')).toEqual([effects[1].id]);
  expect(await listed(tenant.owner, `/v1/effects?runId=${theirs.id}`)).toEqual([]);
  expect((await tenant.owner.get(theirs.path)).status).toBe(404);

  const seenBy = async (role) => ok((await tenant.person(role)).get(`/v1/effects/${effects[0].id}`));
  expect(await seenBy('approver')).not.toHaveProperty('result');
  expect(await seenBy('auditor')).toHaveProperty('result');
});
