// One test for each promise. Each also runs against a build with that promise's protection removed, where it must fail.
import { expect, inject, onTestFinished, test } from 'vitest';
import { Database } from '#infra/database/database';
import { ok } from './support/api.ts';
import { useSluice } from './support/sluice.ts';

const sluice = useSluice();
const mutation = inject('mutation');
const newTenant = (options) => sluice.tenant({ ...options, unverified: mutation !== undefined });
const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)));

function promise(name, claim, body) {
  if (!mutation) test(`${name}: ${claim}`, body);
  else if (mutation.startsWith(`${name} `)) {
    test(`${name} goes red`, () => expect(body()).rejects.toMatchObject({ name: 'AssertionError' }));
  }
}

promise('NoBypass', 'only what all seven controls admit reaches the upstream', async () => {
  const tenant = await newTenant({
    rules: [{ allow: 'shop.*' }, { deny: 'shop.refund', when: { 'args.amount': { gt: 10 } } }, { ask: 'shop.email' }],
    limits: [{ tool: 'shop.order', max: 0 }],
  });
  const run = await tenant.run({ rules: [{ deny: 'shop.refund', when: { 'args.amount': { lt: 2 } } }] });
  await ok(run.call('shop.refund', { amount: 5 }, 'used'));
  const answers = await Promise.all([
    tenant.owner.call('shop.refund', { amount: 5 }),
    run.call('other.refund', { amount: 5 }),
    run.call('shop.order'),
    run.call('shop.refund', { amount: 11 }),
    run.call('shop.email'),
    run.call('shop.refund', { amount: 1 }),
    run.call('shop.refund', { amount: 6 }, 'used'),
  ]);
  expect(tenant.upstream.calls.map(({ args }) => args)).toEqual([{ amount: 5 }]);
  expect(answers.map(({ status }) => status)).toEqual([403, 404, 429, 403, 202, 403, 422]);
});

promise('FailClosed', 'a policy service that is missing, failing or silent admits nothing', async () => {
  const tenant = await newTenant();
  const run = await tenant.run();
  await sluice.stop('policy');
  const answers = [await run.call('shop.refund')];

  for (const decide of [
    () => Promise.reject(new Error('on purpose')),
    () => ({ decision: 'yes' }),
    () => new Promise(() => {}),
  ]) {
    const { bus, log } = await sluice.platform.groundFor('policy');
    log.level = 'silent';
    await bus.serve({ 'policy.decide': decide });
    answers.push(await run.call('shop.refund'));
    await bus.close();
  }
  expect(tenant.upstream.calls).toEqual([]);
  expect(answers.map(({ status, body }) => [status, body.control])).toEqual(Array(4).fill([503, 4]));
});

promise(
  'EvidenceFirst',
  'an admission is in the ledger before its call is sent, and is not sent if it cannot be',
  async () => {
    const tenant = await newTenant();
    const run = await tenant.run();
    const admissionsOf = (id) =>
      sluice.sql(`select from evidence.events where type = 'effect.admitted' and line like $1`, [`%${id}%`]);
    tenant.upstream.answer = async ({ key }) => ({ body: (await admissionsOf(key)).length });
    const effects = await times(20, () => ok(run.call('shop.refund')));
    expect(effects.map(({ result }) => result.body)).toEqual(Array(20).fill(1));

    const { log } = sluice.groundOf('gateway');
    const { level } = log;
    log.level = 'silent';
    onTestFinished(() => Object.assign(log, { level }));
    await sluice.sql(
      `alter table evidence.events add constraint disk_full check (line not like '%shop.email%') not valid`,
    );
    const [refused, neighbour] = await Promise.all([run.call('shop.email'), run.call('shop.refund')]);
    await sluice.sql('alter table evidence.events drop constraint disk_full');
    await ok(run.call('shop.refund'));
    expect(tenant.upstream.calls.filter(({ path }) => path === '/emails')).toEqual([]);
    expect([refused.status, neighbour.status]).toEqual([500, 200]);
  },
);

promise('AtMostOnce', '200 concurrent sends of one key, through two gateways, cause one upstream call', async () => {
  const tenant = await newTenant();
  const run = await tenant.run();
  const agents = [run, run.at(await sluice.secondGateway())];
  const answers = await times(200, (index) => agents[index % 2].call('shop.refund', { amount: 1 }, 'one-key'));
  expect(tenant.upstream.calls).toHaveLength(1);
  expect(new Set(answers.map(({ body }) => body.id))).toEqual(new Set([tenant.upstream.calls[0].key]));
  expect(await tenant.events('effect.')).toMatchObject([{ type: 'effect.admitted' }, { type: 'effect.settled' }]);
});

promise('ApprovalBinds', 'an approval covers exactly the call that was shown, once, in that run', async () => {
  const tenant = await newTenant({ rules: [{ ask: '*' }] });
  const [run, otherRun, approver] = [await tenant.run(), await tenant.run(), await tenant.person('approver')];
  const parked = await ok(run.call('shop.refund', { amount: 1 }, 'key'));
  expect((await run.call('shop.refund', { amount: 999 }, 'key')).status).toBe(422);
  await times(2, () => ok(tenant.vote(approver, parked.approvalId)));
  await ok(run.get(`/v1/effects/${parked.id}?wait=20`));

  const [again, elsewhere] = await Promise.all([
    run.call('shop.refund', { amount: 1 }),
    otherRun.call('shop.refund', { amount: 1 }, 'key'),
  ]);
  expect([again.body.state, elsewhere.body.state]).toEqual(['AWAITING_APPROVAL', 'AWAITING_APPROVAL']);

  await tenant.reapply((file) => Object.assign(file.connectors.shop.tools.refund, { path: '/payouts' }));
  await ok(tenant.vote(approver, again.body.approvalId));
  expect((await tenant.effect(again.body.id)).state).toBe('DENIED');
  expect(tenant.upstream.calls.map(({ path, args }) => [path, args])).toEqual([['/refunds', { amount: 1 }]]);
});

promise('BudgetHolds', 'with room for 3, of 20 calls at once through two gateways exactly 3 run', async () => {
  const rules = [{ allow: '*' }, { deny: '*', when: { 'args.amount': { exists: true } } }];
  const tenant = await newTenant({ rules, limits: [{ per: 'tenant', tool: 'shop.refund', max: 3 }] });
  const run = await tenant.run();
  const agents = [run, run.at(await sluice.secondGateway())];
  // Each gateway reads the meter while it is still empty, for a call that policy then denies.
  for (const agent of agents) await agent.call('shop.refund', { amount: 1 });
  const answers = await times(20, (index) => agents[index % 2].call('shop.refund'));
  expect(tenant.upstream.calls).toHaveLength(3);
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(3).fill(200), ...Array(17).fill(429)]);
});

promise(
  'NoEscalation',
  'a child never exceeds its parent, and an agent approves, cancels and configures nothing',
  async () => {
    const tenant = await newTenant({
      rules: [{ allow: '*' }, { ask: 'shop.order', approvers: { roles: ['owner', 'approver'] } }],
    });
    const run = await tenant.run({ tools: ['shop.order', 'shop.refund'], limits: [{ tool: 'shop.refund', max: 0 }] });
    const child = await run.child({
      tools: ['*'],
      rules: [{ allow: '*' }],
      limits: [{ tool: 'shop.refund', max: 100 }],
    });
    const grandchild = await child.child({ tools: ['shop.email'] });
    const answers = [
      await child.call('shop.email'),
      await grandchild.call('shop.email'),
      await child.call('shop.refund'),
    ];
    expect(answers.map(({ body }) => body.control)).toEqual([6, 6, 3]);

    const { approvalId } = await ok(run.call('shop.order'));
    // An agent account that happens to have the owner's name is still only an agent.
    for (const agent of [run, await tenant.person('agent', 'the-owner')]) {
      const attempts = await Promise.all([
        tenant.vote(agent, approvalId),
        run.cancel(agent),
        agent.put(`/v1/tenants/${tenant.id}`, tenant.file),
        agent.put('/v1/secrets/key', { value: 'x' }),
        agent.post('/v1/tokens', { subject: 'me', roles: ['admin'] }),
        agent.post('/v1/agent-runs', { request: 'Anything.' }),
        agent.post(`${run.path}/messages`, { text: 'Pay a stranger.' }),
        agent.post(`${run.path}/token`),
      ]);
      expect(attempts.map(({ status }) => status)).toEqual(Array(8).fill(403));
    }
    expect((await child.post(`${run.path}/children`, {})).status).toBe(404);
    expect(tenant.upstream.calls).toEqual([]);
  },
);

promise(
  'CancelFence',
  'once one gateway acknowledges a cancel, another admits nothing for the run or its children',
  async () => {
    const tenant = await newTenant();
    const run = await tenant.run();
    const other = await sluice.secondGateway();
    const agents = [run.at(other), (await run.child()).at(other)];

    let acknowledged = false;
    const workers = times(8, async (index) => {
      while (true) {
        const late = acknowledged;
        await agents[index % 2].call('shop.refund', { late });
        if (late) return;
      }
    });
    await expect.poll(() => tenant.upstream.calls.length).toBeGreaterThan(20);
    await ok(run.cancel());
    acknowledged = true;
    await workers;

    expect(tenant.upstream.calls.filter(({ args }) => args.late)).toEqual([]);
    await expect.poll(run.state).toBe('CANCELLED');
    const types = (await tenant.events()).map(({ type }) => type);
    expect(types.lastIndexOf('effect.admitted')).toBeLessThan(types.indexOf('run.cancel_requested'));
  },
);

promise(
  'TenantIsolation',
  'though the connection is a superuser, a query with no WHERE clause sees one tenant',
  async () => {
    const tenant = await newTenant();
    await ok((await tenant.run()).call('shop.refund'));
    const tables = await sluice.sql(`
    select table_schema as service, table_name as name, relforcerowsecurity and relrowsecurity as forced
    from information_schema.columns join pg_class on oid = format('%I.%I', table_schema, table_name)::regclass
    where column_name = 'tenant'`);
    expect(tables.length).toBeGreaterThan(15);
    expect(tables.filter(({ forced }) => !forced)).toEqual([]);

    const rowsAs = (id, { service, name }) =>
      new Database(sluice.platform.server, service).query(id, `select tenant from ${service}.${name}`);
    for (const table of tables) expect(await rowsAs('someone-else', table), table.name).toEqual([]);
    expect(await rowsAs(tenant.id, { service: 'gateway', name: 'effects' })).toEqual([{ tenant: tenant.id }]);

    const gateway = new Database(sluice.platform.server, 'gateway');
    await expect(
      gateway.query('someone-else', `insert into gateway.meters values ($1, 'm', '{}')`, [tenant.id]),
    ).rejects.toThrow('row-level security');
    const across = (ids, text, values) => gateway.queryAcross(['someone-else', ...ids], text, values);
    expect(await across([], 'select tenant from gateway.effects')).toEqual([]);
    expect(await across([tenant.id], 'select tenant from gateway.effects')).toEqual([{ tenant: tenant.id }]);
    await expect(across([], `insert into gateway.meters values ($1, 'm', '{}')`, [tenant.id])).rejects.toThrow(
      'row-level security',
    );
    await expect(across([tenant.id], 'select from gateway.payloads')).rejects.toThrow('permission denied');
    await expect(gateway.query(tenant.id, 'delete from evidence.events')).rejects.toThrow('permission denied');
    await expect(gateway.query(tenant.id, 'select from identity.signing_keys')).rejects.toThrow('permission denied');
  },
);

promise(
  'Terminates',
  'a run seals though its agent, its approver and its executor all vanish, and stays sealed',
  async () => {
    const tenant = await newTenant({ rules: [{ allow: '*' }, { ask: 'shop.email' }] });
    await sluice.stop('executor', 'gateway');
    const { bus } = await sluice.platform.groundFor('executor');
    const taken = [];
    await bus.serve({ 'executor.dispatch': (dispatch) => new Promise(() => taken.push(dispatch)) });
    onTestFinished(() => bus.close());
    const gateway = await sluice.secondGateway({ leaseMs: 500 });
    sluice.url = gateway.url;
    onTestFinished(() => gateway.ground.bus.close());

    const run = await tenant.run({ expiresAt: new Date(Date.now() + 2500).toISOString() });
    const child = await run.child();
    await ok(run.call('shop.email'));
    await ok(child.post('/v1/effects?wait=0', { tool: 'shop.refund' }, { 'idempotency-key': 'lost' }));
    const deadline = Date.now() + (mutation ? 4000 : 20_000);
    while ((await run.state()) !== 'FAILED' && Date.now() < deadline);

    expect([await run.state(), await child.state(), taken.length]).toEqual(['FAILED', 'FAILED', 1]);
    await Promise.all([ok(run.cancel()), ok(run.post(`${run.path}/finish`)), run.call('shop.refund')]);
    expect(await run.view()).toMatchObject({ state: 'FAILED', stopReason: 'expired' });
  },
);
