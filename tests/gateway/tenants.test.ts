import { expect, onTestFinished, test } from 'vitest';
import { ok } from '../support/api.ts';
import { httpUpstream, stdioUpstream } from '../support/mcp-upstream.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

test('applying the same file changes nothing, and the covenant has versions of its own', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  expect(await ok(tenant.operator.get(`/v1/tenants/${tenant.id}`))).toEqual(tenant.file);
  expect(await tenant.reapply(() => {})).toMatchObject({ version: 1, covenantVersion: 1 });
  expect(await tenant.reapply((file) => delete file.connectors.shop.tools.email)).toMatchObject({
    version: 2,
    covenantVersion: 1,
    connectors: [{ name: 'shop', tools: 2 }],
  });
  expect(await tenant.reapply((file) => Object.assign(file.covenant, { rules: [] }))).toMatchObject({
    version: 3,
    covenantVersion: 2,
  });
  expect((await run.call('shop.refund')).body).toMatchObject({ control: 4, covenantVersion: 2 });
  expect((await ok(tenant.operator.get('/v1/tenants'))).items).toContainEqual({ tenant: tenant.id });
});

test.each([
  [
    (file) => file.covenant.rules.push({ allow: '*', when: { 'args.amount': { lessThan: 5 } } }),
    'covenant.rules.1.when.args.amount.lessThan is not a known key',
  ],
  [
    (file) => file.covenant.rules.push({ allow: '*', when: { amount: { lt: 5 } } }),
    'covenant.rules.1.when.amount must be args.NAME',
  ],
  [(file) => file.covenant.rules.push({ id: 'all', deny: '*' }), 'covenant.rules.1.id repeats the id all'],
  [
    (file) => file.covenant.rules.push({ allow: '*', approvers: { count: 2 } }),
    'covenant.rules.1.approvers belongs on a rule that asks',
  ],
  [(file) => Object.assign(file.connectors.shop, { kind: 'ftp' }), 'connectors.shop.kind must be one of http, mcp'],
  [
    (file) => Object.assign(file.connectors.shop.tools.email, { timeout: 30 }),
    'connectors.shop.tools.email.timeout must be a duration',
  ],
  [
    (file) => Object.assign(file.connectors.shop.tools.email, { input: { requird: ['to'] } }),
    'tools.email.input is not a usable JSON Schema: unknown keyword: "requird"',
  ],
  [(file) => Object.assign(file, { tenant: 'another' }), 'tenant must be t-'],
])('a bad file is refused whole: %#', async (spoil, detail) => {
  const tenant = await sluice.tenant();
  const file = structuredClone(tenant.file);
  delete file.connectors.shop.tools.refund;
  spoil(file);
  expect((await tenant.operator.put(`/v1/tenants/${tenant.id}`, file)).body.detail).toContain(detail);
  expect(await ok(tenant.operator.get(`/v1/tenants/${tenant.id}`))).toEqual(tenant.file);
});

test("an admin's file may name only public HTTPS hosts, and only the operator creates or suspends a tenant", async () => {
  const tenant = await sluice.tenant();
  const admin = await tenant.person('admin');
  const apply = (connectors) => admin.put(`/v1/tenants/${tenant.id}`, { ...tenant.file, connectors });
  expect((await apply(tenant.file.connectors)).body.errors).toMatchObject([
    { path: ['connectors', 'shop', 'baseUrl'] },
  ]);
  expect((await apply({ local: { kind: 'mcp', command: ['true'] } })).body.errors).toMatchObject([
    { path: ['connectors', 'local', 'command'] },
  ]);
  await ok(apply({ shop: { ...tenant.file.connectors.shop, baseUrl: 'https://shop.example.com' } }));
  expect((await admin.put('/v1/tenants/mine', { tenant: 'mine' })).status).toBe(404);
  expect((await admin.post(`/v1/tenants/${tenant.id}/suspend`)).status).toBe(403);
});

test('a secret reaches the upstream and nowhere else, and neither arguments nor results are stored in the clear', async () => {
  const tenant = await sluice.tenant();
  await tenant.reapply((file) =>
    Object.assign(file.connectors.shop, { headers: { Authorization: 'Bearer ${secret:shop-key}' } }),
  );
  const run = await tenant.run({ request: 'canary-request' });
  expect((await ok(run.call('shop.refund'))).error.message).toContain('sluice secret set');

  tenant.upstream.answer = ({ headers }) => ({ body: `canary-result ${headers.authorization}` });
  for (const value of ['canary-secret-1', 'canary-secret-2']) {
    await ok(tenant.operator.put('/v1/secrets/shop-key', { value }));
    expect((await run.call('shop.refund', { to: 'canary-argument' })).text).not.toContain(value);
    expect(tenant.upstream.calls.at(-1).headers.authorization).toBe(`Bearer ${value}`);
  }
  expect((await ok(tenant.operator.get('/v1/secrets'))).items).toEqual([
    { name: 'shop-key', boundTo: new URL(tenant.upstream.url).host },
  ]);

  const tables = await sluice.sql(
    `select schemaname || '.' || tablename as name from pg_tables where schemaname in ('gateway', 'evidence', 'executor', 'identity')`,
  );
  const stored = JSON.stringify(
    await Promise.all(tables.map(({ name }) => sluice.sql(`select row::text from ${name} as row`))),
  );
  expect(stored).toContain(run.id);
  for (const form of ['canary', Buffer.from('canary').toString('hex')]) expect(stored.includes(form)).toBe(false);

  await ok(tenant.operator.request('DELETE', '/v1/secrets/shop-key'));
  expect((await ok(run.call('shop.refund'))).state).toBe('FAILED');
  expect((await tenant.events('secret.')).map(({ type }) => type)).toEqual([
    'secret.set',
    'secret.set',
    'secret.deleted',
  ]);
});

test("an MCP server's tools are listed through the gate, in a run that no agent can use and no limit counts", async () => {
  const crm = stdioUpstream();
  const tenant = await sluice.tenant({ connectors: { crm: crm.connector }, limits: [{ max: 1 }] });
  expect(await tenant.events('effect.admitted')).toMatchObject([{ tool: 'crm.$list', actor: 'sluice:system' }]);
  expect((await ok(tenant.operator.get('/v1/agent-runs'))).items).toEqual([]);

  const run = await tenant.run();
  expect((await ok(run.get('/v1/tools'))).items.map(({ name }) => name)).toContain('crm.echo');
  expect((await run.call('crm.$list')).status).toBe(404);
  expect((await ok(run.call('crm.echo', { a: 1 }))).result).toMatchObject({ structuredContent: { a: 1 } });
});

test('each upstream schema validates by its own draft, and a broken one disables its tool alone', async () => {
  const object = (properties, more) => ({ type: 'object', properties, ...more });
  const schemas = {
    draft7: object({ value: { items: [{ type: 'string' }] } }, { $schema: 'http://json-schema.org/draft-07/schema#' }),
    draft2020: object(
      { value: { prefixItems: [{ type: 'string' }] } },
      { $schema: 'https://json-schema.org/draft/2020-12/schema' },
    ),
    unmarked: object({ value: { prefixItems: [{ type: 'string', 'x-vendor': true }] } }),
    defs: object(
      { value: { $ref: '#/$defs/list' } },
      { $id: 'https://example.com/same', $defs: { list: { items: { type: 'string' } } } },
    ),
    recursive: object(
      { value: { items: { anyOf: [{ type: 'string' }, { $ref: '#' }] } } },
      { $id: 'https://example.com/same' },
    ),
  };
  const broken = {
    dangling: object({ value: { $ref: 'https://example.com/remote.json' } }),
    mistyped: object({ value: { type: 'text' } }),
  };
  const tools = Object.entries({ ...schemas, ...broken }).map(([name, inputSchema]) => ({ name, inputSchema }));
  const tenant = await sluice.tenant({ connectors: { crm: stdioUpstream({ tools }).connector } });
  expect(tenant.status.connectors[1]).toMatchObject({
    tools: 5,
    warnings: [expect.stringContaining('crm.dangling'), expect.stringContaining('crm.mistyped')],
  });

  const run = await tenant.run();
  for (const name of Object.keys(schemas)) {
    expect(
      [
        (await run.call(`crm.${name}`, { value: ['a'] })).status,
        (await run.call(`crm.${name}`, { value: [1] })).status,
      ],
      name,
    ).toEqual([200, 400]);
  }
  expect((await run.call('crm.dangling')).status).toBe(404);
});

test('a server that was down when the file was applied is listed when it is next needed', async () => {
  const crm = await httpUpstream();
  onTestFinished(crm.close);
  crm.intercept = (_request, response) => response.writeHead(503).end();
  const tenant = await sluice.tenant({ connectors: { crm: crm.connector } });
  expect(tenant.status.connectors[1]).toMatchObject({
    ready: false,
    warnings: [expect.stringContaining('could not be listed')],
  });
  const run = await tenant.run();
  expect(await run.call('crm.echo')).toMatchObject({
    status: 503,
    body: { control: 2, code: 'connector_unavailable' },
  });
  await ok(run.call('shop.refund'));

  crm.intercept = undefined;
  await expect.poll(async () => (await run.call('crm.echo', {}, 'key')).status, { interval: 500 }).toBe(200);
});

test("an MCP tool's progress reaches whoever looks at the effect", async () => {
  const tenant = await sluice.tenant({ connectors: { crm: stdioUpstream().connector } });
  const run = await tenant.run();
  const { id } = await ok(
    run.post('/v1/effects?wait=0', { tool: 'crm.slow', args: { ms: 100, steps: 30 } }, { 'idempotency-key': 'key' }),
  );
  await expect.poll(async () => (await tenant.effect(id)).progress).toMatchObject({ total: 30 });
  expect((await ok(run.get(`/v1/effects/${id}?wait=20`))).state).toBe('SUCCEEDED');
});

test('a rule or limit that names a tool or argument that does not exist is warned of', async () => {
  const tenant = await sluice.tenant({
    tools: { refund: { input: { type: 'object', properties: { amount: {} }, additionalProperties: false } } },
    rules: [
      { allow: 'shop.*', when: { 'args.any': { exists: false } } },
      { deny: 'shop.refnud' },
      { deny: 'shop.refund', when: { 'args.amuont': { exists: true } } },
    ],
    limits: [{ tool: 'shpo.*', max: 1 }],
  });
  expect(tenant.status.warnings).toEqual([
    { path: ['covenant', 'rules', 1], message: "names shop.refnud, which is none of the tenant's tools" },
    { path: ['covenant', 'rules', 2], message: 'reads args.amuont, which its tools do not take' },
    { path: ['covenant', 'limits', 0], message: "names shpo.*, which is none of the tenant's tools" },
  ]);
  expect(await ok((await tenant.person('auditor')).get(`/v1/tenants/${tenant.id}`))).not.toHaveProperty('connectors');
});
