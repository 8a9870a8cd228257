import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { packageFile } from '#infra/package-file';
import { program } from '../../scripts/programs.ts';
import { runHosted } from '../cognition/support.ts';
import { withModel } from '../models/support.ts';
import { apiOf, ok } from '../support/api.ts';
import { cli } from '../support/process.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();
const { rules } = parse(readFileSync(packageFile('examples/shop/tenant.yaml'), 'utf8')).covenant;
const refund = (amount, to = 'customer@example.com') => ({ tool: 'shop.refund', args: { to, amount } });
const withCovenant = ({ file }, covenant) => ({ ...file, covenant: { ...file.covenant, ...covenant } });

function saved(name, text) {
  const path = join(mkdtempSync(join(inject('backend').scratch, 'policy ')), name);
  writeFileSync(path, text);
  return path;
}

function policy(...args) {
  const PATH = `${dirname(program('opa'))}:${process.env.PATH}`;
  return cli(['policy', ...args, '--url', sluice.url], { env: { SLUICE_TOKEN: sluice.operatorToken, PATH } });
}

async function explain(by, scenario, more) {
  return (await ok(by.post('/v1/policy/explanations', { scenarios: [scenario], ...more }))).scenarios[0].calls;
}

test("explain gives every control's verdict in a real run, agrees with the gate, and leaves no trace", async () => {
  const tenant = await sluice.tenant({ rules, limits: [{ id: 'one', tool: 'shop.refund', max: 1 }] });
  const run = await tenant.run({ request: 'Refund order 1042.', tools: ['shop.order', 'shop.refund'] });
  tenant.upstream.answer = () => ({ body: { customer: { email: 'customer@example.com' } } });
  await ok(run.call('shop.order', { id: '1042' }));
  const before = await tenant.events('effect.');

  const calls = [
    refund(5, 'x@example.net'),
    refund(5),
    refund(9000),
    { tool: 'shop.email' },
    refund('5'),
    { tool: 'no.such' },
  ];
  const explained = await explain(await tenant.person('auditor'), { runId: run.id, calls });
  expect(explained.map(({ controls }) => controls.map(({ verdict }) => verdict).join(' '))).toEqual([
    'allow allow allow ask ask allow allow',
    'allow allow allow allow allow allow allow',
    'allow allow deny deny allow allow allow',
    'allow allow allow deny allow deny allow',
    'allow allow skipped skipped skipped skipped skipped',
    'allow deny skipped skipped skipped skipped skipped',
  ]);
  expect(explained.map(({ verdict }) => verdict)).toEqual(['ask', 'allow', 'deny', 'deny', 'invalid', 'deny']);
  expect(explained[1].origins.to).toBe('trusted');
  expect([await tenant.events('effect.'), tenant.upstream.calls.length]).toEqual([before, 1]);

  const statuses = [];
  for (const { tool, args } of calls) statuses.push((await run.call(tool, args)).status);
  expect(statuses).toEqual([202, 200, 429, 403, 400, 404]);
  for (const by of [tenant.owner, run]) {
    expect((await by.post('/v1/policy/explanations', { scenarios: [{ calls }] })).status).toBe(403);
  }
  const other = await sluice.tenant();
  expect((await other.operator.post('/v1/policy/explanations', { scenarios: [{ runId: run.id, calls }] })).status).toBe(
    404,
  );
});

test('a made-up run has windows that reopen, and a candidate changes nothing', async () => {
  const tenant = await sluice.tenant();
  const file = withCovenant(tenant, { limits: [{ id: 'hourly', window: '1h', max: 1 }] });
  const calls = [refund(1), refund(1), { ...refund(1), after: '61m' }];
  expect((await explain(tenant.operator, { calls }, { file })).map(({ rule }) => rule)).toEqual([
    'all',
    'hourly',
    'all',
  ]);
  expect((await explain(tenant.operator, { calls })).map(({ rule }) => rule)).toEqual(['all', 'all', 'all']);
});

test("the example's cases pass, and a candidate that breaks one is named by its line", async () => {
  const tenant = await sluice.tenant({ rules });
  const cases = packageFile('examples/shop/covenant.test.yaml');
  expect(await policy('test', cases, '--tenant', tenant.id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 passed, 0 failed'),
  });
  const lax = saved('lax.yaml', stringify(withCovenant(tenant, { rules: rules.slice(0, 2) })));
  const { code, stdout } = await policy('test', cases, '--file', lax);
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining('.yaml:21: shop.refund: expected deny by nothing-huge, got ask'),
  ]);

  const misspelt = saved('cases.yaml', 'cases:\n  - name: a\n    calls: [{ tool: shop.refnud, expect: deny }]\n');
  expect((await policy('test', misspelt, '--tenant', tenant.id)).stdout).toContain('could not be judged');
  const explained = await policy('explain', 'shop.refund', '{"to":"a@b.c","amount":5}', '--tenant', tenant.id);
  expect(explained.stdout).toMatch(/would wait for a person.*4 policy +ask.*args\.to: untrusted/s);
});

test('a simulation finds no change in the covenant that ruled, and each one in a candidate', async () => {
  const tenant = await sluice.tenant({
    rules,
    limits: [{ id: 'cap', tool: 'shop.refund', sum: 'args.amount', max: 400 }],
  });
  const run = await tenant.run({ request: 'Refund customer@example.com.' });
  const call = (amount) => run.call('shop.refund', refund(amount).args);
  await ok(call(20));
  tenant.upstream.answer = () => ({ status: 404 });
  await ok(call(90));
  tenant.upstream.answer = () => ({});
  const { id, approvalId } = await ok(call(300));
  await ok(tenant.vote(tenant.operator, approvalId, 'approve'));
  await ok(run.get(`/v1/effects/${id}?wait=20`));
  expect([(await call(90)).status, (await call(60)).status, (await run.call('shop.email')).status]).toEqual([
    429, 200, 403,
  ]);

  const auditor = await tenant.person('auditor');
  const simulate = async (covenant) => {
    const file = { ...withCovenant(tenant, covenant), connectors: undefined };
    const { replayed, changes } = await ok(auditor.post('/v1/policy/simulations', { file }));
    return [replayed, ...changes.map(({ was, becomes, rule }) => `${was} ${becomes} ${rule}`)];
  };
  expect(await simulate({})).toEqual([6]);
  expect(await simulate({ limits: [] })).toEqual([6, 'deny allow refunds']);
  const tighter = [{ id: 'small', allow: 'shop.*', when: { 'args.amount': { lt: 50 } }, otherwise: 'ask' }];
  expect(await simulate({ rules: tighter })).toEqual([6, 'allow ask small', 'allow ask small', 'deny ask small']);
  expect(await tenant.events('covenant.')).toHaveLength(4);

  const { stdout } = await policy(
    'simulate',
    saved('tenant.yaml', stringify(withCovenant(tenant, { rules: tighter }))),
  );
  expect(stdout).toMatch(/^3 of 6 calls would go otherwise.*2 +shop\.refund +allow +ask +small/s);
});

const simulated = (tenant, covenant = tenant.file.covenant) =>
  ok(tenant.operator.post('/v1/policy/simulations', { covenant }));

test('a simulation counts what models really cost, embeddings too, and warns of a misspelt tool', async () => {
  const { provider, tenant, run, generate } = await withModel(sluice, 'Fine.', {
    limits: [{ id: 'tokens', sum: 'tokens', max: 5000 }],
    file: { mask: { builtIn: ['email'] }, memory: { embedder: 'main' } },
  });
  const ask = () => generate({ prompt: 'Hi ada@example.com', maxOutputTokens: 3000 });
  for (let turn = 0; turn < 3; turn++) expect((await ask()).state).toBe('SUCCEEDED');
  provider.script = { usage: { input: 3000 } };
  await ok(run.call('memory.remember', { text: 'Ada likes tea' }));
  expect((await ask()).code).toBe('limit_exceeded');
  expect(await simulated(tenant)).toMatchObject({ replayed: 5, changes: [], warnings: [] });
  expect((await simulated(tenant, { rules: [{ allow: '*' }, { deny: 'shop.refnud' }] })).warnings).toEqual([
    expect.stringContaining('names shop.refnud'),
  ]);
});

test("a simulation finds no change in a workflow's approvals, nor after a read that broke off", async () => {
  const steps = [
    { id: 'manager', approve: 'Go on?' },
    ...[1, 2].map((amount) => ({ id: `refund${amount}`, ...refund(amount), after: ['manager'] })),
  ];
  const tenant = await sluice.tenant({
    tools: { slow: { method: 'GET', path: '/slow', access: 'read', timeout: '1s' } },
    rules: [{ allow: 'shop.*' }, { ask: 'shop.refund' }],
    limits: [{ tool: 'shop.slow', max: 1 }],
    file: { workflows: { refunds: { steps } } },
  });
  const ended = runHosted(tenant, { workflow: 'refunds', agent: undefined, request: undefined });
  const pending = async () => (await ok(tenant.operator.get('/v1/approvals?state=PENDING'))).items;
  for (let approval = 0; approval < 2; approval++) {
    await expect.poll(pending, { timeout: 20_000 }).toHaveLength(1);
    await ok(tenant.vote(tenant.operator, (await pending())[0].id));
  }
  await ended;

  tenant.upstream.answer = () => new Promise(() => {});
  const run = await tenant.run();
  expect((await ok(run.call('shop.slow'))).state).toBe('FAILED');
  expect((await run.call('shop.slow')).status).toBe(429);
  expect(await simulated(tenant)).toMatchObject({ replayed: 4, changes: [] });
});

const MODULE = `package operator

deny contains "No refunds to that domain." if endswith(input.args.to, "@example.net")

ask contains "Large refunds are reviewed." if input.args.amount > 50
`;

test("an operator's module is one more layer, for one tenant or for all, on any replica", async () => {
  const [mine, other] = [await sluice.tenant(), await sluice.tenant({ rules: [{ allow: 'shop.refund' }] })];
  const statusesIn = async (tenant) => {
    const run = await tenant.run();
    const big = { ...refund(1, 'x@example.net').args, note: 'x'.repeat(50_000) };
    const all = [refund(1).args, refund(60).args, refund(60, 'x@example.net').args, big];
    return Promise.all(all.map(async (args) => (await run.call('shop.refund', args)).status));
  };
  const source = saved('refunds.rego', MODULE);
  onTestFinished(() => apiOf(sluice, sluice.operatorToken).request('DELETE', '/v1/policy/modules/refunds'));
  expect((await policy('module', 'add', 'refunds', source, '--tenant', mine.id)).code).toBe(0);
  expect([await statusesIn(mine), await statusesIn(other)]).toEqual([
    [200, 202, 403, 403],
    [200, 200, 200, 200],
  ]);

  await policy('module', 'add', 'refunds', source);
  await sluice.restart('policy');
  for (const tenant of [other, await sluice.tenant()]) expect(await statusesIn(tenant)).toEqual([200, 202, 403, 403]);
  // It can allow nothing, and a tenant's own file cannot shed it.
  expect((await (await other.run()).call('shop.email', refund(60).args)).status).toBe(403);
  await mine.reapply((file) => file.covenant.rules.push({ allow: 'shop.refund' }));
  expect((await (await mine.run()).call('shop.refund', refund(1, 'x@example.net').args)).body).toMatchObject({
    rule: 'module/refunds',
    detail: expect.stringContaining('No refunds to that domain.'),
  });
  expect((await (await mine.person('admin')).request('DELETE', '/v1/policy/modules/refunds')).status).toBe(403);

  expect((await policy('module', 'remove', 'refunds')).code).toBe(0);
  expect(await statusesIn(other)).toEqual([200, 200, 200, 200]);
});

test('a module that needs a builtin is refused when loaded, and one that gives no answer admits nothing', async () => {
  const tenant = await sluice.tenant();
  const add = (rule) =>
    policy('module', 'add', 'odd', saved('m.rego', `package operator\n\n${rule}\n`), '--tenant', tenant.id);
  const rare = await add('deny contains "Late." if { input.args.rare; time.now_ns() > 0 }');
  expect([rare.code, rare.stderr]).toEqual([1, expect.stringContaining('time.now_ns')]);
  const junk = await tenant.operator.put('/v1/policy/modules/odd', { wasm: 'AAAA' });
  expect([junk.status, junk.body.detail]).toEqual([400, expect.stringContaining('cannot be loaded')]);

  expect((await add('deny := input.args.amount > 5')).code).toBe(0);
  expect((await (await tenant.run()).call('shop.refund', { amount: 1 })).body.code).toBe('policy_unavailable');
  expect(tenant.upstream.calls).toEqual([]);
});
