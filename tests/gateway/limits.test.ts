import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '#contracts/limits';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

async function statuses(calls) {
  const answers = [];
  for (const [run, args, tool = 'shop.refund'] of calls) answers.push((await run.call(tool, args)).status);
  return answers;
}

const cap = { id: 'cap', per: 'run', tool: 'shop.refund', sum: 'args.amount', max: 0.3 };

test('sums are exact, and a run shares its limit with its children but not with other runs', async () => {
  const tenant = await sluice.tenant({ limits: [cap] });
  const [run, other] = [await tenant.run(), await tenant.run()];
  const child = await run.child();
  expect(
    await statuses([
      [run, { amount: 0.1 }],
      [child, { amount: 0.2 }],
      [child, { amount: 1e-300 }],
      [run, { amount: 0 }],
      [other, { amount: 0.3 }],
    ]),
  ).toEqual([200, 200, 429, 200, 200]);
});

test.each([{}, { amount: -1 }, { amount: '1' }, { amount: null }, { amount: [1] }])(
  'a summed argument of %j is denied',
  async (args) => {
    const tenant = await sluice.tenant({ limits: [{ ...cap, tool: 'shop.email' }] });
    const { body } = await (await tenant.run()).call('shop.email', args);
    expect(body).toMatchObject({
      control: 3,
      detail: 'The limit cap needs args.amount to be a number that is not negative.',
    });
  },
);

test('a limit can be per owner, or per value of an argument', async () => {
  const tenant = await sluice.tenant({
    limits: [
      { per: 'owner', tool: 'shop.email', max: 1 },
      { per: 'args.order', tool: 'shop.refund', max: 1 },
    ],
  });
  const [first, second, theirs] = [
    await tenant.run(),
    await tenant.run(),
    await tenant.run({}, await tenant.person('member')),
  ];
  expect(await statuses([first, second, theirs].map((run) => [run, {}, 'shop.email']))).toEqual([200, 429, 200]);
  expect(
    await statuses([
      [first, { order: 7 }],
      [theirs, { order: '7' }],
      [first, { order: 8 }],
      [first, {}],
    ]),
  ).toEqual([200, 429, 200, 429]);
});

test('a window reopens, and a denial has not used up its key', async () => {
  const tenant = await sluice.tenant({ limits: [{ window: '2s', max: 1 }] });
  const run = await tenant.run();
  const keys = ['first', 'second'];
  const answers = await Promise.all(keys.map((key) => run.call('shop.refund', {}, key)));
  const denied = keys[answers.findIndex(({ status }) => status === 429)];
  expect(denied).toBeDefined();
  await expect.poll(async () => (await run.call('shop.refund', {}, denied)).status, { interval: 200 }).toBe(200);
  expect(tenant.upstream.calls).toHaveLength(2);
});

test("a tool's declared cost is metered", async () => {
  const tenant = await sluice.tenant({
    tools: { email: { cost: { money: 0.4 } } },
    limits: [{ sum: 'money', max: 1 }],
  });
  const run = await tenant.run();
  expect(await statuses([...Array(3).fill([run, {}, 'shop.email']), [run, {}]])).toEqual([200, 200, 429, 200]);
});

test('a call that is known to have failed gives back its amount, but still counts towards the pace', async () => {
  const tenant = await sluice.tenant({ limits: [cap, { id: 'pace', max: 2 }] });
  const run = await tenant.run();
  tenant.upstream.answer = () => ({ status: 409 });
  for (const _ of [1, 2]) expect((await ok(run.call('shop.refund', { amount: 0.3 }))).state).toBe('FAILED');
  expect((await run.call('shop.refund', { amount: 0.3 })).body.rule).toBe('pace');
});

test('an outcome settles in the window that it was reserved in', async () => {
  const tenant = await sluice.tenant({ limits: [{ id: 'one', tool: 'shop.refund', window: '1s', max: 1 }] });
  const run = await tenant.run();
  const release = tenant.upstream.hold();
  const slow = run.call('shop.refund');
  await expect.poll(() => tenant.upstream.calls.length).toBe(1);
  tenant.upstream.answer = () => {};
  await expect.poll(async () => (await run.call('shop.refund')).status, { interval: 100 }).toBe(200);
  await tenant.reapply((file) => Object.assign(file.covenant.limits[0], { window: '1h' }));
  release({ status: 400 });
  expect((await slow).body.state).toBe('FAILED');
  expect((await run.call('shop.refund')).status).toBe(429);
});

test('raising a limit keeps what it has counted', async () => {
  const tenant = await sluice.tenant({ limits: [{ id: 'few', tool: '*', max: 1 }] });
  const run = await tenant.run();
  await ok(run.call('shop.refund'));
  await tenant.reapply((file) => Object.assign(file.covenant.limits[0], { max: 2 }));
  expect(
    await statuses([
      [run, {}],
      [run, {}],
    ]),
  ).toEqual([200, 429]);
});

test('when a limit on a whole run runs out, that run stops, and its parent carries on', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run({ limits: [{ max: 3 }] });
  const child = await run.child({ limits: [{ max: 1 }] });
  expect(
    await statuses([
      [child, {}],
      [child, {}],
    ]),
  ).toEqual([200, 429]);
  expect(await child.view()).toMatchObject({ state: 'FAILED', stopReason: 'limit' });
  expect(
    await statuses([
      [run, {}],
      [run, {}],
      [run, {}],
    ]),
  ).toEqual([200, 200, 429]);
  expect(await run.state()).toBe('FAILED');
});

test('a replay is told what happened though the budget is spent, policy is down, the tool is gone and the run cancelled', async () => {
  const tenant = await sluice.tenant({ limits: [{ tool: '*', max: 1 }] });
  const run = await tenant.run();
  const first = await run.call('shop.refund', { a: 1, b: 2 }, 'key');
  await tenant.reapply((file) => delete file.connectors.shop);
  await ok(run.cancel());
  await ok(tenant.operator.post(`/v1/tenants/${tenant.id}/suspend`));
  await sluice.stop('policy');
  expect(await run.call('shop.refund', { b: 2, a: 1 }, '"key"')).toMatchObject({ status: 200, text: first.text });
  expect(tenant.upstream.calls).toHaveLength(1);
});

test('a limit with no id keeps its count when others come and go, and limits that differ only in max count once', async () => {
  const sum = { tool: 'shop.refund', sum: 'args.amount' };
  const tenant = await sluice.tenant({ limits: [{ ...sum, max: 100 }] });
  const run = await tenant.run();
  await ok(run.call('shop.refund', { amount: 90 }));
  await tenant.reapply((file) =>
    Object.assign(file.covenant, { limits: [{ max: 50 }, { ...sum, max: 200 }, { ...sum, max: 101 }] }),
  );
  expect(await statuses([5, 6, 1].map((amount) => [run, { amount }]))).toEqual([200, 200, 429]);
});

test('a paid read that was sent and got no answer is still paid for', async () => {
  const tenant = await sluice.tenant({
    tools: { order: { access: 'read', cost: { money: 1 } } },
    limits: [{ sum: 'money', max: 1 }],
  });
  const run = await tenant.run();
  tenant.upstream.answer = (_call, response) => void response.destroy();
  expect((await ok(run.call('shop.order'))).state).toBe('FAILED');
  expect((await run.call('shop.order')).status).toBe(429);
});

test('one call that is too big for a limit does not stop the run', async () => {
  const tenant = await sluice.tenant({ limits: [{ per: 'run', sum: 'args.amount', max: 500 }] });
  const run = await tenant.run();
  expect(
    await statuses([
      [await run.child({ tools: [] }), { amount: 9999 }],
      [run, { amount: 5 }],
    ]),
  ).toEqual([429, 200]);
});

test("an agent account's first call counts in its standing run's limit", async () => {
  const tenant = await sluice.tenant({ limits: [cap] });
  const bot = await tenant.person('agent');
  expect(
    await statuses([
      [bot, { amount: 0.3 }],
      [bot, { amount: 0.1 }],
    ]),
  ).toEqual([200, 429]);
});

test('a runaway agent cannot fill the disk with denied calls', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  await ok(run.cancel());
  await statuses(Array(6).fill([run, { text: 'x'.repeat(4_000_000) }, 'shop.nothing']));
  const kept = await sluice.sql('select from gateway.payloads where tenant = $1 and length(sealed) > 1e6', [tenant.id]);
  expect([kept.length, (await tenant.events('effect.denied')).length]).toEqual([4, 6]);
});

test('an agent that floods a rate limit is paced before the gate, and the others of its tenant are not', async () => {
  const spies = [
    vi.spyOn(limits, 'rateDenialBurst', 'get').mockReturnValue(5),
    vi.spyOn(limits, 'rateDenialsPerSecond', 'get').mockReturnValue(0.01),
  ];
  onTestFinished(() => spies.map((spy) => spy.mockRestore()));
  const tenant = await sluice.tenant({ limits: [{ per: 'run', window: '1h', max: 1 }] });
  const [flooder, other] = [await tenant.run(), await tenant.run()];
  expect(await statuses(Array(8).fill([flooder, {}]))).toEqual([200, ...Array(7).fill(429)]);

  const codes = (await Promise.all(Array.from({ length: 100 }, () => flooder.call('shop.refund')))).map(
    ({ body }) => body.code,
  );
  expect(codes).toContain('overloaded');
  expect(await statuses([[other, {}]])).toEqual([200]);
  expect((await tenant.events('effect.denied')).length).toBeLessThan(107);
});

test('a cancelled child cannot stop its parent by running into their limit', async () => {
  const run = await (await sluice.tenant()).run({ limits: [{ max: 1 }] });
  const child = await run.child();
  await ok(child.cancel());
  expect(
    await statuses([
      [run, {}],
      [child, {}],
    ]),
  ).toEqual([200, 429]);
  expect(await run.state()).toBe('RUNNING');
});
