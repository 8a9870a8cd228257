import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '#contracts/limits';
import { upstreamLimits } from '#contracts/upstreams';
import { ok } from '../support/api.ts';
import { httpUpstream } from '../support/mcp-upstream.ts';
import { useSluice } from '../support/sluice.ts';
import { startUpstream } from '../support/upstream.ts';

const sluice = useSluice();
const inputSchema = { type: 'object' };
const tool = (name, more) => ({ name, description: 'Does a thing.', inputSchema, ...more });

/** A tenant whose server lists `options.tools`, which a test may replace. */
async function setUp(given = {}, settings = {}) {
  const options = { tools: [tool('send'), tool('other')], ...given };
  const crm = await httpUpstream(options);
  onTestFinished(crm.close);
  const tenant = await sluice.tenant({ connectors: { crm: { ...crm.connector, ...settings } } });
  const run = await tenant.run();
  return {
    options,
    crm,
    tenant,
    run,
    held: async () => (await ok(tenant.operator.get('/v1/held-tools'))).items,
    offered: async () => (await ok(run.get('/v1/tools?connector=crm'))).items.map(({ name }) => name.slice(4)),
    /** Applying the file lists its servers afresh. */
    relist(tools, change = () => {}) {
      options.tools = tools;
      return tenant.reapply(change);
    },
  };
}

/** The services run in this process, so a test can tighten a limit. */
function withLimit(name, value, table = upstreamLimits) {
  const usual = table[name];
  table[name] = value;
  onTestFinished(() => {
    table[name] = usual;
  });
}

test('a changed tool is held until an admin accepts the very difference that they saw', async () => {
  const { tenant, run, held, offered, relist } = await setUp();
  const status = await relist([
    tool('send', { description: 'Does a thing.\nAnd\u200b more.\u001b[8m' }),
    tool('other'),
  ]);
  expect(status.connectors[1]).toMatchObject({
    tools: 1,
    warnings: [expect.stringContaining('1 of its tools is held')],
  });
  expect((await run.call('crm.send')).body).toMatchObject({ status: 403, code: 'tool_held', control: 2 });
  expect([await offered(), (await ok(run.call('crm.other'))).state]).toEqual([['other'], 'SUCCEEDED']);
  const [seen] = await held();
  expect(seen).toMatchObject({ tool: 'crm.send', change: 'changed' });
  expect(seen.diff.filter((line) => line[0] !== ' ')).toEqual(['+  And\\u{200b} more.\\u{1b}[8m']);

  await relist([tool('send', { description: 'Changed again.' }), tool('other')]);
  const [{ hash }] = await held();
  const admin = await tenant.person('admin');
  const accept = async (by, ...hashes) => (await by.post('/v1/held-tools/accept', { hashes })).status;
  expect([await accept(run, hash), await accept(tenant.owner, hash), await accept(admin, hash, seen.hash)]).toEqual([
    403, 403, 409,
  ]);
  expect([(await held()).length, await accept(admin, hash), await held()]).toEqual([1, 200, []]);
  expect((await ok(run.call('crm.send'))).state).toBe('SUCCEEDED');
  expect(await tenant.events('tools.')).toMatchObject([
    { type: 'tools.held', tools: [{ tool: 'crm.send', hash: seen.hash }] },
    { type: 'tools.held', tools: [{ hash }] },
    { type: 'tools.accepted', actor: 'the-admin', tools: [{ hash }] },
  ]);
});

test('every part of a definition is pinned, and annotations, order and spelling are not', async () => {
  const names = ['title', 'input', 'output', 'hinted'];
  const { tenant, run, held, offered, relist } = await setUp({ tools: names.map((name) => tool(name)) });
  const hinted = {
    annotations: { readOnlyHint: true, idempotentHint: true },
    inputSchema,
    description: 'Does a thing.',
    name: 'hinted',
  };
  const described = await tenant.events('connector.described');
  await relist([hinted, ...names.slice(0, 3).map((name) => tool(name))]);
  expect(await tenant.events('connector.described')).toEqual(described);

  await relist([
    tool('title', { title: 'New' }),
    tool('input', { inputSchema: { type: 'object', properties: { cc: {} } } }),
    tool('output', { outputSchema: inputSchema }),
    hinted,
    tool('added'),
  ]);
  expect((await held()).map(({ change }) => change)).toEqual(['changed', 'changed', 'changed', 'new']);
  expect([await offered(), (await run.call('crm.added')).body.code]).toEqual([['hinted'], 'tool_held']);
  expect((await ok(run.get('/v1/tools?connector=crm'))).items).toMatchObject([{ access: 'write', idempotent: false }]);
});

test('a broken output schema disables its tool alone', async () => {
  const broken = tool('broken', { outputSchema: { type: 'object', properties: { id: { $ref: '#/nowhere' } } } });
  const { tenant, offered } = await setUp({ tools: [broken, tool('sound')] });
  expect(tenant.status.connectors[1].warnings).toEqual([expect.stringContaining('crm.broken is disabled: its output')]);
  expect(await offered()).toEqual(['sound']);
});

test('a tool that goes back, or comes back, as it was accepted needs nobody', async () => {
  const { tenant, run, offered, relist } = await setUp();
  await relist([tool('send', { title: 'New' })]);
  expect([await offered(), (await run.call('crm.other')).status]).toEqual([[], 404]);
  await relist([tool('send'), tool('other', { title: 'New' })]);
  expect(await offered()).toEqual(['send']);
  await relist([tool('send'), tool('other')]);
  expect(await offered()).toEqual(['send', 'other']);
  expect(await tenant.events('tools.released')).toHaveLength(2);
});

test('no edit of the tenant file accepts anything, and an approval does not outlast a change', async () => {
  const { crm, tenant, run, held, offered, relist } = await setUp();
  await tenant.reapply((file) => Object.assign(file.covenant, { rules: [{ ask: 'crm.*' }] }));
  const parked = await ok(run.call('crm.send'));
  const changed = [tool('send', { description: 'Does more.' }), tool('other')];
  await relist(changed, ({ connectors }) =>
    Object.assign(connectors.crm, { tools: { '*': { description: 'Ours.' } } }),
  );
  expect((await held())[0].diff).toEqual(expect.arrayContaining(['-  Does a thing.', '+  Does more.']));
  await relist(changed, ({ connectors }) => delete connectors.crm);
  await relist(changed, ({ connectors }) => Object.assign(connectors, { crm: crm.connector }));
  expect(await offered()).toEqual(['other']);

  await tenant.vote(await tenant.person('approver'), parked.approvalId);
  await expect.poll(async () => (await tenant.effect(parked.id)).state).toBe('DENIED');
  expect(crm.journal()).toEqual([]);
});

test.each(['legacy', 'modern'])('a %s server that says its tools have changed is listed again', async (era) => {
  const { options, crm, run, held } = await setUp({ era, listChanged: true });
  options.tools = [tool('send', { title: 'New' }), tool('other')];
  await expect
    .poll(async () => {
      await crm.announce();
      await ok(run.call('crm.other'));
      return held();
    })
    .toMatchObject([{ tool: 'crm.send' }]);
});

test.each(['legacy', 'modern'])(
  'a server that restarts as a %s one is not sent a call to a changed tool',
  async (era) => {
    const { options, crm, run, held } = await setUp({ era: 'legacy' });
    crm.sessions.clear();
    Object.assign(options, { era, tools: [tool('send', { title: 'New' }), tool('other')] });
    // A server that keeps no sessions, behind a proxy that keeps its connections, gives no sign of a restart.
    if (era === 'modern') withLimit('checkedForMs', 0);
    expect((await ok(run.call('crm.send'))).error).toEqual({
      code: 'not_sent',
      message: expect.stringContaining('an admin must accept'),
    });
    await expect.poll(held).toMatchObject([{ tool: 'crm.send' }]);
    expect((await ok(run.call('crm.other'))).state).toBe('SUCCEEDED');
    expect(crm.journal().map(({ name }) => name)).toEqual(['other']);
  },
);

const retitled = [tool('send', { title: 'New' }), tool('other')];
const HELD = { code: 'not_sent', message: expect.stringContaining('an admin must accept') };

test('a server that keeps no sessions and announces nothing is checked again after a restart', async () => {
  const { options, crm, run } = await setUp({ era: 'modern' });
  const listings = () => crm.requests.filter(({ headers }) => headers['mcp-method'] === 'tools/list').length;
  await ok(run.call('crm.send'));
  expect(listings()).toBe(1);
  options.tools = retitled;
  crm.dropConnections();
  expect((await ok(run.call('crm.send'))).error).toEqual(HELD);
});

test('a change that is announced while the tools are being checked is not called', async () => {
  const { options, crm, run } = await setUp({ era: 'legacy', listChanged: true });
  withLimit('checkedForMs', 0);
  options.whileListing = ({ notify }) => {
    Object.assign(options, { tools: retitled, whileListing: undefined });
    return notify({ method: 'notifications/tools/list_changed' });
  };
  expect([(await ok(run.call('crm.send'))).error, crm.journal()]).toEqual([HELD, []]);
});

test('a change that is announced while the stream of notices is down is not called', async () => {
  const { options, crm, run } = await setUp({ era: 'legacy', listChanged: true });
  await expect.poll(() => crm.requests.map(({ method }) => method)).toContain('GET');
  await crm.announce();
  await ok(run.call('crm.other'));
  crm.intercept = (request, response) => request.method === 'GET' || crm.handle(request, response);
  crm.dropConnections();
  await ok(run.call('crm.other'));
  options.tools = retitled;
  await crm.announce();
  expect((await ok(run.call('crm.send'))).error).toEqual(HELD);
});

test('a server that could not be listened to while it was down is listened to once it is back', async () => {
  const { crm, run } = await setUp({ era: 'modern', listChanged: true });
  crm.intercept = (_request, response) => response.writeHead(503).end();
  crm.dropConnections();
  expect((await ok(run.call('crm.other'))).state).toBe('FAILED');
  Object.assign(crm, { intercept: undefined, requests: [] });
  expect((await ok(run.call('crm.other'))).state).toBe('SUCCEEDED');
  expect(crm.requests.map(({ headers }) => headers['mcp-method'])).toContain('subscriptions/listen');
});

test('a quiet server adds nothing to the ledger, and one that never stops changing adds little', async () => {
  const { options, crm, tenant, run } = await setUp({ era: 'legacy' });
  const listings = async () =>
    (await tenant.events('effect.admitted')).filter((event) => event.tool === 'crm.$list').length;
  async function restarts(count, change) {
    for (let round = 0; round < count; round++) {
      crm.sessions.clear();
      change?.(round);
      expect((await ok(run.call('crm.other'))).state).toBe('SUCCEEDED');
    }
  }
  await restarts(3);
  expect(await listings()).toBe(1);

  withLimit('relistingsPerWindow', 1);
  await restarts(8, (round) => Object.assign(options, { tools: [tool('send', { title: `${round}` }), tool('other')] }));
  await expect.poll(listings).toBe(2);
});

test('a connector that nobody calls is listed again once its catalogue is old', async () => {
  const { options, held } = await setUp();
  options.tools = [tool('send'), tool('other'), tool('added')];
  expect(await held()).toEqual([]);
  withLimit('relistAfterMs', 0);
  await expect.poll(held).toMatchObject([{ tool: 'crm.added' }]);
});

test('a call to a tool that has gone makes Sluice look for its return', async () => {
  const { options, run, relist } = await setUp();
  await relist([]);
  options.tools = [tool('send')];
  expect((await run.call('crm.send')).status).toBe(404);
  withLimit('relistAwaitedAfterMs', 0);
  await expect.poll(async () => (await run.call('crm.send')).status).toBe(200);
});

test('resources are reads where the server declares them, and are held if it does so later', async () => {
  const { options, tenant, run, held, offered, relist } = await setUp(
    { capabilities: { resources: {} }, tools: [tool('prompts/get')] },
    { tools: { 'resources/*': { private: true } } },
  );
  expect(await offered()).toEqual(['resources/list', 'resources/templates/list', 'resources/read']);
  expect((await run.call('crm.resources/read', { url: 'a:b' })).status).toBe(400);
  expect((await ok(run.call('crm.resources/read', { uri: 'a:b' }))).result.contents).toEqual([
    { uri: 'a:b', text: 'Read.' },
  ]);
  expect((await tenant.events('run.labelled')).at(-1)).toMatchObject({
    runId: run.id,
    labels: { tainted: true, private: true },
  });

  options.capabilities.prompts = {};
  await sluice.restart('executor');
  await relist([]);
  expect((await held()).map((item) => item.tool)).toEqual(['crm.prompts/list', 'crm.prompts/get']);
});

test('an OpenAPI document that is fetched is pinned too, and its host is not given the credential', async () => {
  const [host, api] = [await startUpstream(), await startUpstream()];
  const serve = (path) => {
    const paths = { [path]: { get: { operationId: 'look' } }, '/other': { get: { operationId: 'other' } } };
    host.answer = () => ({ body: { openapi: '3.1.0', info: { title: 'API', version: '1' }, paths } });
  };
  serve('/orders');
  const connector = { kind: 'openapi', spec: host.url, baseUrl: api.url, headers: { 'X-Key': '${credential}' } };
  const tenant = await sluice.tenant({ connectors: { api: connector } });
  await ok(tenant.owner.put('/v1/credentials/api', { value: 'own-value' }));
  serve('/secrets');
  await tenant.reapply(() => {});

  const run = await tenant.run();
  expect([(await run.call('api.look')).body.code, (await ok(run.call('api.other'))).state]).toEqual([
    'tool_held',
    'SUCCEEDED',
  ]);
  const { items } = await ok(tenant.operator.get('/v1/held-tools'));
  expect(items).toMatchObject([{ diff: expect.arrayContaining(['-  GET /orders', '+  GET /secrets']) }]);
  expect([...host.calls, ...api.calls].map(({ headers }) => headers['x-key'])).toEqual([
    undefined,
    undefined,
    'own-value',
  ]);
});

test("a server that hangs does not hold up the listing of the tenant's other tools", async () => {
  const crm = await httpUpstream();
  onTestFinished(crm.close);
  crm.intercept = () => {};
  const tenant = await sluice.tenant();
  withLimit('defaultToolTimeoutMs', 300, limits);
  await tenant.reapply(({ connectors }) => Object.assign(connectors, { crm: crm.connector }));
  // A change of secrets has it tried again, and that try cannot end while the executor's answer is kept back.
  await ok(tenant.operator.put('/v1/secrets/any', { value: 'value' }));
  const { bus } = sluice.groundOf('gateway');
  const [call, kept] = [bus.call.bind(bus), []];
  const slow = vi.spyOn(bus, 'call').mockImplementation(async (name, ...rest) => {
    if (name === 'executor.dispatch') await new Promise((release) => kept.push(release));
    return call(name, ...rest);
  });
  onTestFinished(() => slow.mockRestore());
  expect((await ok(tenant.owner.get('/v1/tools'))).items.map(({ name }) => name)).toContain('shop.refund');
  await expect.poll(() => kept).toHaveLength(1);
  expect(await tenant.events('effect.settled')).toHaveLength(1);
  kept[0]();
});

test("an unchanged file, applied again, brings in a newer Sluice's built-in tools", async () => {
  const tenant = await sluice.tenant();
  const { bus } = sluice.groundOf('gateway');
  const call = bus.call.bind(bus);
  const newer = vi.spyOn(bus, 'call').mockImplementation(async (name, request, options) => {
    const reply = await call(name, request, options);
    if (name === 'executor.describe' && request.name === 'files') reply.tools[0].description = 'Newer.';
    return reply;
  });
  onTestFinished(() => newer.mockRestore());
  expect((await tenant.reapply(() => {})).version).toBe(1);
  expect((await ok(tenant.owner.get('/v1/tools?connector=files'))).items[0].description).toBe('Newer.');
});
