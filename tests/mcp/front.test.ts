import { request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { mcpLimits } from '#contracts/mcp';
import { nameIn } from '#contracts/tool-alias';
import { forgetOldRepeats } from '../../services/gateway/effects/repeats.ts';
import { aliasOf } from '../../services/gateway/mcp/aliases.ts';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';
import { asking, connect, effectOf, TASKS, tenantWithCrm, textOf, wire } from './support.ts';

const sluice = useSluice();
const anything = { type: 'object' };

async function pendingApproval(tenant) {
  const pending = async () => (await ok(tenant.operator.get('/v1/approvals?state=PENDING'))).items;
  await expect.poll(pending).toHaveLength(1);
  return (await pending())[0];
}

/** Until the gateway that delivered an outcome has recorded that it did. */
function acknowledged(tenant) {
  const text = `select from gateway.repeats where tenant = $1 and doc ? 'effectId' and not doc ? 'delivered'`;
  return expect.poll(() => sluice.sql(text, [tenant.id])).toHaveLength(0);
}

describe.each(['legacy', 'modern'])('the official client, %s', (era) => {
  test('lists and calls tools, and is sent progress, large blocks and denials', async () => {
    const rules = [{ allow: ['crm.*', 'shop.order'] }, { id: 'no-forks', deny: 'crm.fork', reason: 'Never fork.' }];
    const { run } = await tenantWithCrm(sluice, { rules });
    const client = await connect(sluice, run, era);
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(['shop_order', 'crm_echo', 'sluice-status']));
    expect(names).not.toContain('crm_fork');

    const order = await client.callTool({ name: 'shop_order', arguments: { id: '7' } });
    expect(order.structuredContent).toEqual({ status: 200, body: { id: '7' } });
    expect(JSON.parse(textOf(order))).toEqual(order.structuredContent);

    const media = await client.callTool({ name: 'crm.media', arguments: { imageBytes: 300_000, blobBytes: 5e6 } });
    expect(media.content.map(({ type }) => type)).toEqual(['text', 'image', 'resource']);
    expect(Buffer.from(media.content[2].resource.blob, 'base64').equals(Buffer.alloc(5e6, 'sluice'))).toBe(true);

    const progress = [];
    const slow = { name: 'crm_slow', arguments: { ms: 60, steps: 4 } };
    await client.callTool(slow, { onprogress: (step) => progress.push(step) });
    expect(progress[0]).toEqual({ progress: 1, total: 4 });

    const denied = await client.callTool({ name: 'crm_fork', arguments: {} });
    expect(denied.isError).toBe(true);
    expect(textOf(denied)).toMatch(/^Denied, not executed: Never fork\. Rule no-forks/);
    await expect(client.callTool({ name: 'crm_nothing', arguments: {} })).rejects.toMatchObject({ code: -32602 });
  });

  test('a cancel aborts a read, and lets a write finish for its retry to join', async () => {
    const tenant = await sluice.tenant();
    const client = await connect(sluice, await tenant.run(), era);
    const release = tenant.upstream.hold();
    for (const [at, name] of ['shop_email', 'shop_order'].entries()) {
      const stop = new AbortController();
      const call = client.callTool({ name, arguments: {} }, { signal: stop.signal }).catch(() => {});
      await expect.poll(() => tenant.upstream.calls).toHaveLength(at + 1);
      stop.abort();
      await call;
    }
    const states = async () => (await ok(tenant.operator.get('/v1/effects'))).items.map(({ state }) => state);
    await expect.poll(states).toEqual(['FAILED', 'ADMITTED']);
    release();
    expect(effectOf(await client.callTool({ name: 'shop_email', arguments: {} }))).toMatchObject({ joined: true });
    expect(tenant.upstream.calls).toHaveLength(2);
  });
});

describe('tools', () => {
  test('the first SDK uses one connector under its own names, whatever form its schemas take', async () => {
    const outputSchema = { type: 'object', properties: { a: { type: 'number' } }, required: ['a'] };
    const inputSchema = { type: 'object', properties: { a: true } };
    const tools = [{ name: 'a.b', title: 'AB', inputSchema, outputSchema, annotations: { readOnlyHint: true } }];
    const { run } = await tenantWithCrm(sluice, { tools });
    const client = new FirstClient({ name: 'test', version: '1.0.0' });
    onTestFinished(() => client.close());
    const requestInit = { headers: { authorization: `Bearer ${run.token}` } };
    await client.connect(new FirstTransport(new URL(`${sluice.url}/mcp/crm`), { requestInit }));
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'a.b', title: 'AB', outputSchema, annotations: { readOnlyHint: false, destructiveHint: true } },
      { name: 'sluice-status' },
    ]);
    expect(await client.callTool({ name: 'a.b', arguments: { a: 1 } })).toEqual({
      content: [{ type: 'text', text: '{"a":1}' }],
      structuredContent: { a: 1 },
    });
  });

  test('aliases are distinct and work on a gateway that has listed nothing; evidence has the real names', async () => {
    const names = ['a.b', 'a_b', `${'x'.repeat(69)}1`, `${'x'.repeat(69)}2`];
    const tools = names.map((name) => ({ name, inputSchema: anything }));
    const { run, tenant } = await tenantWithCrm(sluice, { tools, rules: [{ allow: 'crm.*' }] });
    const aliases = (await wire(sluice, run).request('tools/list')).result.tools.map(({ name }) => name).slice(0, -1);
    const other = wire(await sluice.secondGateway(), run);
    for (const alias of aliases) await other.call(alias);
    const admitted = (await tenant.events('effect.admitted')).filter(({ runId }) => runId === run.id);
    expect(admitted.map(({ tool }) => tool)).toEqual(names.map((name) => `crm.${name}`));
  });

  test('no two names share an alias, even when one is made to look like the alias of another', () => {
    const part = fc.string({ unit: fc.constantFrom(...'a_-.é/'), minLength: 1, maxLength: 70, size: 'max' });
    const name = fc.tuple(fc.constantFrom('a', 'a_a', 'a-a', 'a'.repeat(64)), part).map((parts) => parts.join('.'));
    const property = fc.property(name, name, (one, two) => {
      const names = new Set([one, two, `a.${aliasOf(one).slice(2)}`]);
      expect(new Set([...names].map(aliasOf)).size).toBe(names.size);
      expect(aliasOf(one)).toMatch(/^[A-Za-z0-9_-]{1,64}$/);
      expect(nameIn(aliasOf(one)) ?? one).toBe(one);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });

  test('an agent is shown what some arguments could get past its covenant and capability', async () => {
    const large = { 'args.amount': { gt: 5 } };
    const rules = [
      { allow: ['shop.small', 'shop.banned', 'shop.capped', 'shop.narrowed'], when: large },
      { deny: 'shop.banned' },
      { deny: 'shop.capped', when: { 'args.amount': { gt: 100 } } },
      { ask: 'shop.asked', when: large },
      { allow: ['shop.order', 'shop.email'], when: { 'tool.access': { eq: 'read' } } },
      { allow: 'shop.gold', when: { 'run.context.tier': { eq: 'gold' } } },
      { allow: 'shop.refund', when: { 'run.owner': { eq: 'someone-else' } }, otherwise: 'ask' },
    ];
    const names = ['small', 'banned', 'capped', 'narrowed', 'asked', 'gold'];
    const tenant = await sluice.tenant({
      rules,
      tools: Object.fromEntries(names.map((name) => [name, { path: '/' }])),
    });
    const shown = async (api) =>
      (await ok(api.get('/v1/tools?connector=shop'))).items
        .map(({ name, asks }) => name.slice(5) + (asks ? '?' : ''))
        .sort();

    const parent = await tenant.run({ rules: [{ deny: 'shop.narrowed' }], context: { tier: 'gold' } }, tenant.operator);
    expect(await shown(parent)).toEqual(['asked?', 'capped', 'gold', 'order', 'refund?', 'small']);
    expect(await shown(await parent.child({ tools: ['shop.narrowed', 'shop.gold'] }))).toEqual(['gold']);
    expect(await shown(await tenant.person('agent'))).toEqual([
      'asked?',
      'capped',
      'narrowed',
      'order',
      'refund?',
      'small',
    ]);
    expect(await shown(tenant.owner)).toHaveLength(9);
    await tenant.reapply((file) => file.covenant.rules.push({ deny: '*', except: 'shop.small' }));
    expect(await shown(parent)).toEqual(['small']);
  });

  test('a large number is refused by name in arguments, and kept exact in a result', async () => {
    const { run, crm } = await tenantWithCrm(sluice);
    const mcp = wire(sluice, run, { capabilities: {} });
    const params = '{"name":"crm_echo","arguments":{"id":9007199254740993}}';
    const refused = await wire(sluice, run).post(`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":${params}}`);
    expect(refused).toMatchObject({ id: 5, result: { isError: true } });
    expect(textOf(refused.result)).toContain('arguments.id is a number that would be rounded');
    expect(crm.journal()).toEqual([]);

    const result = { content: [], structuredContent: { id: 'raw:9007199254740993' }, _meta: { 'sluice/effect': 1 } };
    const answer = await mcp.request('tools/call', { name: 'crm_reply', arguments: { result } });
    expect(answer.text).toContain('{"id":9007199254740993}');
    expect(answer.result._meta).toEqual({
      'io.modelcontextprotocol/serverInfo': expect.objectContaining({ name: 'sluice' }),
    });
  });
});

describe('the door', () => {
  test('takes only an agent, from no other site', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    const stranger = await wire(sluice, { token: 'nonsense' }).request('ping');
    expect(stranger.status).toBe(401);
    expect(stranger.headers.get('www-authenticate')).toContain(
      `${sluice.url}/.well-known/oauth-protected-resource/mcp`,
    );
    expect(await wire(sluice, tenant.owner).request('ping')).toMatchObject({
      status: 403,
      detail: expect.stringContaining('sluice run'),
    });

    const from = async (origin) => (await wire(sluice, run).request('ping', {}, { headers: { origin } })).status;
    expect([await from('https://elsewhere.example'), await from('null'), await from(sluice.url)]).toEqual([
      403, 403, 200,
    ]);
    const headers = { host: 'rebound.example', authorization: `Bearer ${run.token}` };
    const rebound = await new Promise((resolve) => httpRequest(`${sluice.url}/mcp`, { headers }, resolve).end());
    expect(rebound.resume().statusCode).toBe(403);

    await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-owner' }));
    const revoked = await wire(sluice, run).request('tools/call', { name: 'shop_email' });
    expect([revoked.status, revoked.headers.has('www-authenticate')]).toEqual([401, true]);
  });

  test('says what is wrong with a message', async () => {
    const run = await (await sluice.tenant()).run();
    const [legacy, modern] = [wire(sluice, run), wire(sluice, run, { capabilities: {} })];
    const call = (headers) => modern.request('tools/call', { name: 'shop_email' }, { headers });
    const answers = await Promise.all([
      legacy.post('{'),
      legacy.post('[]'),
      legacy.post('null'),
      legacy.request('ping', {}, { headers: { 'mcp-protocol-version': '2001-01-01' } }),
      legacy.request('tools/list', { cursor: 'made up' }),
      legacy.request('tools/call', { name: 7 }),
      call({ 'mcp-name': 'shop_order' }),
      call({ 'mcp-method': 'tools/list' }),
      modern.request('ping'),
      modern.request('tasks/get', { taskId: 'eff_1' }),
    ]);
    expect(answers.map(({ status, error }) => `${status} ${error.code}`)).toEqual([
      ...['400 -32700', '400 -32600', '400 -32600', '400 -32022', '200 -32602', '200 -32602'],
      ...['400 -32020', '400 -32020', '404 -32601', '400 -32021'],
    ]);
    expect((await call({ 'mcp-name': `=?base64?${btoa('shop_email')}?=` })).result.isError).toBeUndefined();
  });
});

describe('repeats', () => {
  test('identical writes at once, on two gateways, are one effect; once answered, the next is another', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    const servers = [sluice, await sluice.secondGateway()];
    const gateways = servers.map((server) => wire(server, run));
    const release = tenant.upstream.hold();
    const joins = await Promise.all(
      [0, 1, 2, 3].map((at) => run.at(servers[at % 2]).post('/v1/calls?wait=0', { tool: 'shop.email' })),
    );
    expect(new Set(joins.map(({ body }) => body.id)).size).toBe(1);
    release();
    const answer = await gateways[1].call('shop_email');
    expect(effectOf(answer)).toMatchObject({ id: joins[0].body.id, joined: true });
    expect(textOf(answer)).toContain('not made a second time');
    expect(tenant.upstream.calls).toHaveLength(1);

    await acknowledged(tenant);
    for (let repeat = 0; repeat < 3; repeat++) expect(effectOf(await gateways[0].call('shop_email'))).toBeUndefined();
    expect(tenant.upstream.calls).toHaveLength(4);
  });

  test('reads never join, and a key names one effect for good', async () => {
    const tenant = await sluice.tenant();
    const mcp = wire(sluice, await tenant.run());
    const release = tenant.upstream.hold();
    const reads = [mcp.call('shop_order'), mcp.call('shop_order')];
    await expect.poll(() => tenant.upstream.calls).toHaveLength(2);
    release();
    await Promise.all(reads);

    const keyed = (args) => mcp.call('shop_email', args, { _meta: { 'sluice/idempotency-key': 'once' } });
    expect(await keyed({ n: 1 })).toEqual(await keyed({ n: 1 }));
    expect(effectOf(await keyed({ n: 2 }))).toMatchObject({ code: 'key_reused' });
    expect(tenant.upstream.calls).toHaveLength(3);
  });

  test('an answer that was lost is given to the retry, after a restart too', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    // Too large for the connection's buffers, so the client drops it while it is being written.
    tenant.upstream.answer = () => ({ body: 'x'.repeat(7e6) });
    const headers = { authorization: `Bearer ${run.token}`, 'content-type': 'application/json' };
    const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'shop_email' } };
    const response = await new Promise((resolve) =>
      httpRequest(`${sluice.url}/mcp`, { method: 'POST', headers }, resolve).end(JSON.stringify(message)),
    );
    response.destroy();
    await sluice.restart('gateway');
    expect(effectOf(await wire(sluice, run).call('shop_email'))).toMatchObject({ state: 'SUCCEEDED', joined: true });
    expect(tenant.upstream.calls).toHaveLength(1);
  });

  test('an answer that crossed its own cancel was not delivered', async () => {
    const tenant = await sluice.tenant();
    const mcp = wire(sluice, await tenant.run(), { session: 'one' });
    await mcp.call('shop_email', {}, { id: 'late' });
    await acknowledged(tenant);
    await mcp.cancel('late');
    expect(effectOf(await mcp.call('shop_email'))).toMatchObject({ joined: true });
    expect(effectOf(await mcp.call('shop_email'))).toBeUndefined();
    expect(tenant.upstream.calls).toHaveLength(2);
  });

  test('two retries that overlap are both given the lost answer', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    const { id } = await ok(run.post('/v1/calls', { tool: 'shop.email' }));
    const mcp = wire(sluice, run);
    const retry = () => mcp.call('shop_email');
    const answers = await Promise.all([retry(), sleep(mcpLimits.acknowledgementMs / 10).then(retry)]);
    expect(answers.map(effectOf)).toMatchObject([{ id }, { id }]);
    await acknowledged(tenant);
    expect(effectOf(await retry())).toBeUndefined();
    expect(tenant.upstream.calls).toHaveLength(2);
  });

  test('deliveries and cancels are forgotten in a day, and an outcome that is owed is not', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    const mcp = wire(sluice, run, { session: 'one' });
    await mcp.call('shop_email', { n: 1 });
    await acknowledged(tenant);
    await mcp.cancel('other');
    const { id } = await ok(run.post('/v1/calls', { tool: 'shop.email' }));
    const { db } = sluice.groundOf('gateway');
    async function keptAfter(ms) {
      await forgetOldRepeats({ query: db.query.bind(db), now: () => db.now() + ms });
      return sluice.sql(`select doc->>'effectId' as id from gateway.repeats where tenant = $1`, [tenant.id]);
    }
    expect(await keptAfter(0)).toHaveLength(3);
    expect(await keptAfter(2 * mcpLimits.rememberedMs)).toEqual([{ id }]);
    expect(await keptAfter(40 * mcpLimits.rememberedMs)).toEqual([]);
  });

  test('an UNKNOWN write is joined until a person says that it failed', async () => {
    const tenant = await sluice.tenant();
    const mcp = wire(sluice, await tenant.run());
    tenant.upstream.answer = () => ({ status: 500 });
    const first = await mcp.call('shop_email');
    expect([first.isError, textOf(first)]).toEqual([true, expect.stringContaining('Do not assume either')]);
    expect(effectOf(await mcp.call('shop_email'))).toMatchObject({ state: 'UNKNOWN', joined: true });
    await ok(tenant.operator.post(`/v1/effects/${effectOf(first).id}/resolve`, { state: 'FAILED' }));
    await mcp.call('shop_email');
    expect(tenant.upstream.calls).toHaveLength(2);
  });
});

test.each(['the same', 'another'])(
  "request id 0 is cancelled through %s gateway, and no other session's",
  async (where) => {
    const { run, crm } = await tenantWithCrm(sluice, { overrides: { slow: { access: 'read' } } });
    const [mine, theirs] = ['mine', 'theirs'].map((session) =>
      wire(sluice, run, { session }).call('crm_slow', { ms: 600_000, session }, { id: 0 }),
    );
    await expect.poll(crm.journal).toHaveLength(2);
    const gateway = where === 'another' ? await sluice.secondGateway() : sluice;
    expect((await wire(gateway, run, { session: 'mine' }).cancel(0)).status).toBe(202);
    expect(await mine).toBeUndefined();
    await expect.poll(() => crm.journal().slice(2)).toMatchObject([{ event: 'cancelled', args: { session: 'mine' } }]);
    await run.cancel();
    expect(effectOf(await theirs)).toMatchObject({ code: 'aborted' });
  },
);

describe('approvals', () => {
  test('a call is held; a client that gives up leaves it parked; its retry joins, and it runs once', async () => {
    const tenant = await sluice.tenant({ rules: asking });
    const mcp = wire(sluice, await tenant.run(), { session: 'one' });
    const first = mcp.call('shop_refund', { amount: 5 }, { id: 'first' });
    const { id } = await pendingApproval(tenant);
    await mcp.cancel('first');
    await first;
    const retry = mcp.call('shop_refund', { amount: 5 });
    await ok(tenant.vote(await tenant.person('approver'), id));
    expect(await retry).toMatchObject({ structuredContent: { body: { amount: 5 } } });
    expect([tenant.upstream.calls.length, (await tenant.events('effect.parked')).length]).toEqual([1, 1]);
  });

  test('a hold that ends says "pending, not executed", and the status tool gives the outcome', async () => {
    const tenant = await sluice.tenant({ rules: [{ ask: 'shop.order' }] });
    const run = await tenant.run();
    const held = wire(sluice, run).call('shop_order');
    const { id } = await pendingApproval(tenant);
    await sluice.restart('gateway');
    const pending = await held;
    expect([pending.isError, textOf(pending)]).toEqual([true, expect.stringMatching(`^Pending, not executed.*${id}`)]);

    await ok(tenant.vote(await tenant.person('approver'), id, 'reject', 'Not today.'));
    const status = (agent) => wire(sluice, agent).call('sluice-status', { id: effectOf(pending).id });
    expect(effectOf(await status(run))).toMatchObject({ state: 'DENIED', code: 'approval_rejected' });
    expect(textOf(await status(await tenant.run()))).toContain('There is no effect');
    expect(tenant.upstream.calls).toEqual([]);
  });

  test('a client that takes tasks is given one, which completes or can be withdrawn', async () => {
    const tenant = await sluice.tenant({ rules: asking });
    const mcp = wire(sluice, await tenant.run(), { capabilities: TASKS });
    const get = async ({ taskId }) => (await mcp.request('tasks/get', { taskId })).result;
    const task = await mcp.call('shop_refund', { amount: 1 });
    expect(task).toMatchObject({ resultType: 'task', status: 'working' });
    expect((await mcp.call('shop_refund', { amount: 1 })).taskId).toBe(task.taskId);
    await ok(tenant.vote(await tenant.person('approver'), (await pendingApproval(tenant)).id));
    await expect
      .poll(() => get(task))
      .toMatchObject({ status: 'completed', result: { structuredContent: { status: 200 } } });

    const second = await mcp.call('shop_refund', { amount: 1 });
    const { id } = await pendingApproval(tenant);
    const stranger = wire(sluice, await tenant.run(), { capabilities: TASKS });
    expect((await stranger.request('tasks/cancel', { taskId: second.taskId })).error.code).toBe(-32602);
    await mcp.request('tasks/cancel', { taskId: second.taskId });
    expect((await get(second)).status).toBe('cancelled');
    expect((await tenant.vote(await tenant.person('approver'), id)).body.code).toBe('too_late');
    expect(tenant.upstream.calls).toHaveLength(1);
  });
});
