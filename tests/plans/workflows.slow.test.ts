import { describe, expect, onTestFinished, test } from 'vitest';
import { approvedSetHash } from '../../clients/sdk/hashes.ts';
import { hostedRun, openHosted } from '../cognition/support.ts';
import { ok } from '../support/api.ts';
import { httpUpstream } from '../support/mcp-upstream.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();
const from = (reference) => ({ $from: reference });
const refund = (id, args, more) => ({ id, tool: 'shop.refund', args, ...more });
const email = (id, args, more) => ({ id, tool: 'shop.email', args, ...more });
const order = { id: 'order', tool: 'shop.order', args: { id: from('input.orderId') } };
const ANA = 'ana@example.com';
const ORDER = { total: 120, customer: { email: ANA }, note: ANA, lines: [{ price: 5 }, { price: 0 }, { price: 7 }] };
const asking = [
  { id: 'all', allow: '*' },
  { id: 'refunds', ask: 'shop.refund' },
];

/** A tenant whose workflow `w` is this, and whose shop has one order. */
async function shop(workflow, { file, ...options } = {}) {
  const tenant = await sluice.tenant({ ...options, file: { ...file, workflows: { w: workflow, ...file?.workflows } } });
  tenant.upstream.answer = ({ path, args }) => (path === '/orders' ? { body: ORDER } : { status: args.status });
  return Object.assign(tenant, {
    sent: (path) => tenant.upstream.calls.filter((call) => call.path === path).map(({ args }) => args),
    async start(input = { orderId: '1042' }, by = tenant.owner) {
      const run = await openHosted(tenant, { workflow: 'w', input }, by);
      const plan = () => ok(by.get(`${run.path}/plan`));
      const states = async () => Object.fromEntries((await plan()).steps.map(({ id, state }) => [id, state]));
      return { ...run, plan, states };
    },
    finish: async (...given) => (await tenant.start(...given)).sealed(),
  });
}

describe('steps', () => {
  test('a refund goes to the address on the order, with no model and no prompt', async () => {
    const when = { 'args.to': { origin: ['request', 'trusted'] } };
    const tenant = await shop(
      { steps: [order, refund('refund', { to: from('order.body.customer.email'), amount: 20 })] },
      { rules: [{ allow: 'shop.order' }, { allow: 'shop.refund', when, otherwise: 'ask' }] },
    );
    const run = await tenant.start();
    expect(await run.sealed()).toMatchObject({
      state: 'COMPLETED',
      output: { order: 'SUCCEEDED', refund: 'SUCCEEDED' },
    });
    expect(tenant.upstream.calls.map(({ args }) => args)).toEqual([{ id: '1042' }, { to: ANA, amount: 20 }]);
    const { steps, plan } = await run.plan();
    expect(steps[1]).toMatchObject({ kind: 'tool', waitsFor: ['order'], effectIds: [(await run.effects())[1].id] });
    expect(plan).toBeUndefined();
    expect((await (await tenant.person('member', 'another')).get(`${run.path}/plan`)).status).toBe(404);
  });

  test('conditions, fan-out, texts and defaults make the calls and the output', async () => {
    const tenant = await shop({
      steps: [
        order,
        refund(
          'lines',
          { amount: from('item.price') },
          { each: from('order.body.lines'), when: { 'item.price': { gt: 0 } } },
        ),
        email('small', {}, { when: { 'order.body.total': { lt: from('input.floor') } } }),
        email('usesSmall', { of: from('small.body') }),
        email(
          'last',
          { text: '{{ lines.length }} of {{order.body.total}}', raw: { $literal: '{{x}}' } },
          { after: ['small'] },
        ),
      ],
      output: {
        amounts: from('lines.*.body.amount'),
        small: { $from: 'small.body', default: from('order.body.total') },
      },
    });
    const run = await tenant.start({ orderId: '1', floor: 100 });
    expect((await run.sealed()).output).toEqual({ amounts: [5, 7], small: 120 });
    expect(await run.states()).toMatchObject({ small: 'SKIPPED', usesSmall: 'BLOCKED', last: 'SUCCEEDED' });
    expect(tenant.sent('/emails')).toEqual([{ text: '2 of 120', raw: '{{x}}' }]);
  });

  test('branches run at once, unless the steps are in order', async () => {
    const steps = [email('a', {}), email('b', {})];
    const tenant = await shop({ steps }, { file: { workflows: { ordered: { steps, inOrder: true } } } });
    const release = tenant.upstream.hold();
    const ordered = await openHosted(tenant, { workflow: 'ordered' });
    const atOnce = await tenant.start();
    await expect.poll(() => tenant.upstream.calls.length, { timeout: 10_000 }).toBe(3);
    expect(await ordered.effects()).toHaveLength(1);
    release();
    for (const run of [ordered, atOnce]) expect((await run.sealed()).state).toBe('COMPLETED');
  });

  test('a worker that is replaced in the middle of every call repeats none', async () => {
    const steps = [
      order,
      email('a', { of: from('order.status') }),
      email('b', {}),
      refund('c', {}, { after: ['a', 'b'] }),
    ];
    const tenant = await shop({ steps });
    let restarts = Promise.resolve();
    tenant.upstream.answer = () => {
      restarts = restarts.then(() => sluice.restart('cognition'));
      return restarts;
    };
    expect((await tenant.finish()).state).toBe('COMPLETED');
    expect(tenant.upstream.calls.map(({ path }) => path).sort()).toEqual(['/emails', '/emails', '/orders', '/refunds']);
  });

  test('a failure stops the plan, unless the step lets it go on', async () => {
    const told = email('told', {}, { when: { 'state.bad': { eq: 'FAILED' } } });
    const steps = (onFailure) => [
      refund('bad', { status: 400 }, { onFailure }),
      email('next', {}, { after: ['bad'] }),
      told,
    ];
    const tenant = await shop({ steps: steps() }, { file: { workflows: { on: { steps: steps('continue') } } } });
    const stopped = await tenant.start();
    expect(await stopped.sealed()).toMatchObject({ state: 'FAILED', failure: expect.stringContaining('step bad') });
    expect(await stopped.states()).toEqual({ bad: 'FAILED', next: 'BLOCKED', told: 'BLOCKED' });
    const { output } = await (await openHosted(tenant, { workflow: 'on' })).sealed();
    expect(output).toEqual({ bad: 'FAILED', next: 'BLOCKED', told: 'SUCCEEDED' });
  });

  test.each([
    ['neither true nor false', email('x', {}, { when: { 'order.body.absent': { gt: 1 } } })],
    ['nothing at order.body.absent', email('x', { a: from('order.body.absent') })],
    ['3 items, and its maxItems is 2', email('x', {}, { each: from('order.body.lines'), maxItems: 2 })],
    ['not a list', email('x', {}, { each: from('order.body.total') })],
  ])('a step fails before any call: %s', async (why, step) => {
    const tenant = await shop({ steps: [order, step] });
    expect((await tenant.finish()).failure).toContain(why);
    expect(tenant.sent('/emails')).toEqual([]);
  });

  test('a number too large for a double is exact as text, and is refused as a value', async () => {
    const steps = [order, email('text', { id: '{{order.body.id}}' }), refund('value', { id: from('order.body.id') })];
    const tenant = await shop({ steps, inOrder: true });
    tenant.upstream.answer = () => ({ raw: '{"id":9007199254740993}' });
    expect((await tenant.finish()).failure).toMatch(/order.body.id cannot be copied exactly/);
    expect(tenant.upstream.calls.slice(1).map(({ args }) => args)).toEqual([{ id: '9007199254740993' }]);
  });

  test('an approval step needs a yes from those whom it names, and outlasts a restart', async () => {
    const manager = { id: 'manager', approve: 'Refund {{order.body.total}}?', approvers: { roles: ['admin'] } };
    const tenant = await shop(
      { steps: [order, manager, refund('refund', {}, { after: ['manager'] })] },
      { rules: [{ allow: 'shop.*' }] },
    );
    const [yes, no] = [await tenant.start(), await tenant.start()];
    const [first, second] = [await yes.approval(), await no.approval()];
    expect(first.calls).toMatchObject([{ tool: '$plan.approve', args: { approve: 'Refund 120?' } }]);
    expect(await yes.states()).toEqual({ order: 'SUCCEEDED', manager: 'AWAITING_APPROVAL', refund: 'PENDING' });
    await sluice.restart('cognition');
    expect((await tenant.vote(await tenant.person('approver'), first.id)).status).toBe(403);
    await ok(tenant.vote(tenant.operator, first.id));
    await ok(tenant.vote(tenant.operator, second.id, 'reject'));
    expect([(await yes.sealed()).state, (await no.sealed()).state]).toEqual(['COMPLETED', 'FAILED']);
    expect([tenant.sent('/orders').length, tenant.sent('/refunds').length]).toEqual([2, 1]);
  });

  test('a check step goes on only if it is confirmed', async () => {
    const check = {
      id: 'sound',
      check: [{ kind: 'output', fields: { total: from('input.total') } }],
      of: from('order.body'),
    };
    const tenant = await shop({ steps: [order, check, refund('refund', {}, { after: ['sound'] })] });
    expect((await tenant.finish({ orderId: '1', total: 1 })).failure).toMatch(/step sound.*refuted/);
    expect(tenant.sent('/refunds')).toEqual([]);
    expect((await tenant.finish({ orderId: '1', total: 120 })).state).toBe('COMPLETED');
  });

  test('an agent and an extraction each give a value, and a bad value is asked for again', async () => {
    const provider = await useProvider(['Dear Ana.', { json: { value: 'many' } }, { json: { value: 3 } }]);
    const steps = [
      order,
      { id: 'draft', agent: 'writer', request: 'Write to {{order.body.note}}', tools: ['model.*'] },
      { id: 'count', extract: 'How many lines', from: from('order.body'), schema: { type: 'integer' } },
    ];
    const tenant = await shop(
      { steps, inOrder: true, output: [from('draft'), from('count')] },
      { file: { models: { main: provider.model() }, agents: { writer: { model: 'main' } } } },
    );
    expect((await tenant.finish()).output).toEqual(['Dear Ana.', 3]);
    expect(provider.requests[0].last.text).toContain(`Write to ${ANA}`);
    expect(provider.requests[2]).toMatchObject({ tools: [], last: { text: expect.stringContaining('whole number') } });
  });
});

describe('origins', () => {
  const args = {
    field: from('order.body.customer.email'),
    same: from('order.body.note'),
    whole: from('order.body.customer'),
    literal: 20,
    input: from('input.orderId'),
    sound: 'For {{order.body.customer.email}}',
    mixed: 'For {{order.body.note}}',
  };
  const originsIn = async (run) => (await run.approval()).calls[0].origins;

  test('follow the reference, not the value, and who sent the input', async () => {
    const tenant = await shop({ steps: [order, refund('refund', args)] }, { rules: asking });
    const own = { same: 'untrusted', literal: 'trusted', mixed: 'untrusted' };
    expect(await originsIn(await tenant.start())).toEqual({
      ...{ ...own, field: 'trusted', whole: { email: 'trusted' }, input: 'request', sound: 'trusted' },
    });
    expect(await originsIn(await tenant.start(undefined, await tenant.person('backend')))).toEqual({
      ...{ ...own, field: 'untrusted', whole: 'untrusted', input: 'untrusted', sound: 'untrusted' },
    });

    tenant.upstream.answer = () => ({ raw: `{"note":"","customer":{"email":"a"},"customer":{"email":"${ANA}"}}` });
    expect(await originsIn(await tenant.start())).toMatchObject({ field: 'untrusted' });
  });

  test("reach into an MCP tool's data, whether it is structured or text", async () => {
    const server = await httpUpstream({ tools: [{ name: 'reply', inputSchema: { type: 'object' } }] });
    onTestFinished(server.close);
    const crm = { ...server.connector, tools: { reply: { access: 'read', trusted: ['customer.email'] } } };
    const reply = (id, result) => ({ id, tool: 'crm.reply', args: { result } });
    const steps = [
      reply('data', { content: [], structuredContent: ORDER }),
      reply('text', { content: [{ type: 'text', text: { $literal: JSON.stringify(ORDER) } }] }),
      refund('refund', {
        a: from('data.body.customer.email'),
        b: from('text.body.customer.email'),
        c: from('text.body.note'),
      }),
    ];
    const tenant = await shop({ steps }, { rules: asking, connectors: { crm } });
    const [call] = (await (await tenant.start()).approval()).calls;
    expect(call).toMatchObject({ args: { a: ANA, b: ANA }, origins: { a: 'trusted', b: 'trusted', c: 'untrusted' } });
  });

  test("pass into a child workflow's input", async () => {
    const workflows = { inner: { steps: [refund('refund', from('input'))] } };
    const child = { id: 'child', workflow: 'inner', input: { field: args.field, same: args.same } };
    const tenant = await shop({ steps: [order, child] }, { rules: asking, file: { workflows } });
    const run = await tenant.start();
    await expect.poll(run.states, { timeout: 10_000 }).toMatchObject({ child: 'AWAITING_APPROVAL' });
    const inner = hostedRun(tenant, (await run.plan()).steps[1].runIds[0]);
    expect(await originsIn(inner)).toEqual({ field: 'trusted', same: 'untrusted' });
  });
});

describe('a set approval', () => {
  const steps = [
    refund('first', { amount: 1 }),
    email('between', {}),
    refund('skipped', { amount: 2 }, { when: { 'between.status': { eq: 500 } } }),
    refund('several', { amount: from('item') }, { each: [3, 4] }),
    refund('unknown', { amount: from('between.status') }),
  ];
  const amountsOf = ({ calls }) => calls.map(({ args }) => args.amount);

  test('covers the known calls, each once and in its turn, and the rest ask later', async () => {
    const tenant = await shop({ steps, inOrder: true }, { rules: asking });
    const run = await tenant.start();
    const set = await run.approval();
    expect(amountsOf(set)).toEqual([1, 2, 3, 4]);
    expect(approvedSetHash(set)).toBe(set.approvedSetHash);
    expect(set.summary).toMatch(/^4 calls: /);
    const similar = { approvedSetHash: set.approvedSetHash, similar: { for: '1h' } };
    expect((await tenant.operator.post(`/v1/approvals/${set.id}/approve`, similar)).status).toBe(409);

    const release = tenant.upstream.hold();
    const votes = Promise.all([1, 2].map(() => ok(tenant.vote(tenant.operator, set.id))));
    await run.until(({ state }) => state === 'RUNNING');
    await expect.poll(() => tenant.upstream.calls.length, { timeout: 10_000 }).toBe(1);
    release();
    await votes;
    const later = await run.approval();
    expect(amountsOf(later)).toEqual([200]);
    expect(tenant.upstream.calls.map(({ args }) => args.amount ?? 0).join()).toMatch(/^1,0,(3,4|4,3)$/);
    await ok(tenant.vote(tenant.operator, later.id));
    expect((await run.sealed()).state).toBe('COMPLETED');
    const { calls } = await ok(tenant.operator.get(`/v1/approvals/${set.id}`));
    expect(calls.map(({ state }) => state)).toEqual(['SUCCEEDED', 'DENIED', 'SUCCEEDED', 'SUCCEEDED']);
  });

  test('lifts no limit, overrides no deny, and a rejection or a cancel ends all of it', async () => {
    const limits = [{ id: 'cap', per: 'run', tool: 'shop.refund', max: 2 }];
    const tenant = await shop(
      { steps: [refund('all', { amount: from('item') }, { each: [1, 1, 1, 9] })] },
      { rules: asking, limits },
    );
    const [approved, rejected, cancelled] = [await tenant.start(), await tenant.start(), await tenant.start()];
    const [yes, no] = await Promise.all([approved, rejected, cancelled].map((run) => run.approval()));
    await tenant.reapply(({ covenant }) => {
      covenant.rules = [...asking, { deny: 'shop.refund', when: { 'args.amount': { eq: 9 } } }];
    });
    await ok(tenant.vote(tenant.operator, no.id, 'reject'));
    await cancelled.cancel();
    await ok(tenant.vote(tenant.operator, yes.id));
    for (const run of [approved, rejected]) expect((await run.sealed()).failure).toContain('DENIED');
    expect(tenant.sent('/refunds')).toEqual([{ amount: 1 }, { amount: 1 }]);
  });

  test('is not made if the workflow asks for each', async () => {
    const tenant = await shop({ steps, inOrder: true, approvals: 'each' }, { rules: asking });
    expect(amountsOf(await (await tenant.start()).approval())).toEqual([1]);
  });
});

test('a workflow that could not run is refused when it is applied, and a bad input when the run is opened', async () => {
  const input = { type: 'object', properties: { orderId: { type: 'string' } }, required: ['orderId'] };
  const tenant = await shop({ input, steps: [order] });
  const refused = await tenant.owner.post('/v1/agent-runs', { request: '', workflow: 'w', input: { orderId: 1 } });
  expect(refused.body.detail).toBe('input.orderId must be a string.');
  expect((await ok(tenant.owner.get('/v1/agent-runs'))).items).toEqual([]);

  const faults = {
    '0.tool names shop.nothing': [{ id: 'a', tool: 'shop.nothing' }],
    '0.args.to refers to b': [email('a', { to: from('b.body') })],
    '0.args.to refers to item': [email('a', { to: from('item') })],
    '$literal: TEXT': [email('a', { text: 'Hello {{name}}' })],
    '0.args.to.or is not a known key': [email('a', { to: { $from: 'input', or: 1 } })],
    '0.when.state.b refers to b': [email('a', {}, { when: { 'state.b': { eq: 'FAILED' } } })],
    '0.after.0 names b': [email('a', {}, { after: ['b'] })],
    '1.id repeats': [email('a'), email('a')],
    '0.id must not be': [email('input')],
    'a → b → a': [email('a', {}, { after: ['b'] }), email('b', { of: '{{a.body}}' })],
    '0.args.amount must be a number': [refund('a', { amount: 'ten' })],
    '0 must have exactly one': [email('a', {}, { approve: 'Well?' })],
    '0.schema does not go with tool': [email('a', {}, { schema: {} })],
    '0.model is required': [{ id: 'a', extract: 'A name', from: 'text', schema: {} }],
    '0.agent names nobody': [{ id: 'a', agent: 'nobody', request: 'Go.' }],
    '0.approvers can never': [{ id: 'a', approve: 'Well?', approvers: { roles: ['owner'], count: 2 } }],
    'over the limit': [email('a', { text: 'x'.repeat(300_000) })],
    'more than 100 items': Array.from({ length: 101 }, (_, at) => email(`s${at}`)),
  };
  for (const [fault, steps] of Object.entries(faults)) {
    const { body } = await tenant.operator.put(`/v1/tenants/${tenant.id}`, {
      ...tenant.file,
      workflows: { w: { steps } },
    });
    expect(body.detail).toContain(fault);
  }
});
