import { expect, test } from 'vitest';
import { limits } from '#contracts/limits';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice({ worker: false });

const tools = {
  inbox: { path: '/inbox', access: 'read', readers: { records: 'mails.*', fields: ['from', 'to'] } },
  wiki: { path: '/wiki', access: 'read', readers: { domains: ['acme.com'] } },
  diary: { path: '/wiki', access: 'read', readers: { requested: true } },
  payroll: { path: '/payroll', access: 'read', private: true },
  email: { path: '/emails', sendsTo: ['args.to', 'args.cc'] },
  refund: { path: '/refunds', targets: ['args.to'] },
  close: { path: '/close', targets: ['args.to'], irreversible: true },
  wipe: { path: '/wipe' },
};
const mails = {
  both: [
    { from: 'Ana@acme.com', to: ['bo@acme.com', 'cy@other.test'] },
    { from: 'cy@other.test', to: ['ana@acme.com'] },
  ],
  none: [],
};

async function shop(covenant, file) {
  const tenant = await sluice.tenant({ tools, file: { covenant, ...file } });
  tenant.upstream.answer = ({ path, args }) => {
    if (args.id === 'gone') return { status: 404, raw: '' };
    if (path === '/orders') return { body: { customer: { email: 'customer@example.com' }, note: 'Hi.' } };
    if (path === '/inbox') return { body: { mails: mails[args.query] } };
    return ['/wiki', '/payroll'].includes(path) ? { body: { text: 'Secret.' } } : { raw: '' };
  };
  return tenant;
}

async function fateOf(run, tool, args) {
  const { status, body } = await run.call(tool, args);
  if (status >= 300) expect(body.code).toBe('policy_denied');
  return status >= 300 ? 'denied' : body.state === 'AWAITING_APPROVAL' ? 'asked' : 'ran';
}

const rulesOf = (rule) => ({ rules: [{ allow: '*' }, rule] });

test('an address in a text is judged by where it came from, and the approver is shown it', async () => {
  const tenant = await shop(rulesOf({ ask: 'shop.email', when: { 'addresses.body': { origin: 'untrusted' } } }));
  const run = await tenant.run({ request: 'Tell the buyer of 1042 about www.acme.com and GB29NWBK60161331926819.' });
  const send = (body) => fateOf(run, 'shop.email', { to: 'unread@example.net', body });
  expect(await send('Hello.')).toBe('ran');
  expect(await send('See https://WWW.acme.com/ and pay GB29 NWBK 6016 1331 9268 19.')).toBe('ran');
  expect(await send('I wrote to customer@example.com.')).toBe('asked');
  await ok(run.call('shop.order', { id: 1042 }));
  expect(await send('I wrote to customer@example.com.')).toBe('ran');
  for (const body of ['www.acme.com/login', 'www.acme.com.example.net', { 'example[.]net': 1 }]) {
    expect(await send(body)).toBe('asked');
  }
  expect(await send('a '.repeat(limits.addressSearchLength))).toBe('asked');
  expect(await send('\ufdfa'.repeat(limits.addressSearchLength / 8))).toBe('asked');

  const { approvalId } = await ok(run.call('shop.email', { body: 'From www.acme.com: example (dot) net' }));
  const { calls, requirements } = await ok(tenant.operator.get(`/v1/approvals/${approvalId}`));
  expect(requirements[0].reason).toContain('when some address or link in args.body has the origin untrusted.');
  expect(calls[0].told.findings.found['addresses.body']).toEqual([
    { value: 'www.acme.com', origin: 'request' },
    { value: 'example.net', origin: 'untrusted' },
  ]);
});

test('a reader must be entitled to everything private that the run tree has read', async () => {
  const tenant = await shop(rulesOf({ deny: 'shop.email', when: { readers: { entitled: false } } }));
  const run = await tenant.run();
  const everyone = ['ana@acme.com', 'bo@acme.com', 'cy@other.test', 'di@other.test', 'the-owner'];
  async function entitled() {
    const fates = await Promise.all(everyone.map((reader) => fateOf(run, 'shop.email', { cc: [reader] })));
    return everyone.filter((_, index) => fates[index] === 'ran');
  }
  await ok(run.call('shop.inbox', { query: 'none' }));
  expect(await entitled()).toEqual(everyone);
  await ok((await run.child()).call('shop.inbox', { query: 'both' }));
  expect(await entitled()).toEqual(['ana@acme.com', 'cy@other.test', 'the-owner']);
  expect(await fateOf(run, 'shop.email', { to: 'ana@acme.com', cc: [{ email: 'di@other.test' }] })).toBe('denied');
  await ok(run.call('shop.wiki'));
  expect(await entitled()).toEqual(['ana@acme.com', 'the-owner']);
  await ok(run.call('shop.payroll'));
  await ok(run.call('shop.wiki'));
  expect(await entitled()).toEqual(['the-owner']);
});

test('naming a reader in the request entitles them only to what a tool says it does', async () => {
  const run = await (await shop({ preset: 'autonomous' })).run({ request: 'Tell di@other.test when I am free.' });
  await ok(run.call('shop.diary'));
  expect(await fateOf(run, 'shop.email', { to: 'di@other.test' })).toBe('ran');
  await ok(run.call('shop.payroll'));
  expect(await fateOf(run, 'shop.email', { to: 'di@other.test' })).toBe('asked');
});

test('an argument that a tool declares and does not take gets a warning', async () => {
  const email = { path: '/', sendsTo: ['args.too'], input: { type: 'object', properties: { to: {} } } };
  expect(JSON.stringify((await sluice.tenant({ tools: { email } })).status)).toContain('shop.email name args.too');
});

test('a call is allowed only after another succeeded for the same value, in the same run tree', async () => {
  const after = { tool: 'shop.order', arg: 'args.id' };
  const tenant = await shop({
    rules: [{ allow: 'shop.order' }, { allow: 'shop.refund', when: { 'args.order': { after } } }],
  });
  const run = await tenant.run();
  expect((await run.call('shop.refund', { order: '7' })).body.detail).toContain(
    'only when args.order was the args.id of a call to shop.order that succeeded.',
  );
  for (const id of ['7', 'gone']) await ok((await run.child()).call('shop.order', { id, other: '8' }));
  expect(await Promise.all(['7', '8', 'gone'].map((order) => fateOf(run, 'shop.refund', { order })))).toEqual([
    'ran',
    'denied',
    'denied',
  ]);
  expect(await fateOf(await tenant.run(), 'shop.refund', { order: '7' })).toBe('denied');
});

test('a deny on an earlier call stops one that was already approved, and one in a run older than the rule', async () => {
  const tenant = await shop(rulesOf({ ask: 'shop.refund' }));
  const older = await tenant.run();
  await ok(older.call('shop.close', { to: 'x' }));
  const rule = { deny: 'shop.refund', when: { 'args.to': { after: { tool: 'shop.close', arg: 'args.to' } } } };
  await tenant.reapply(({ covenant }) => covenant.rules.push(rule));
  expect(await fateOf(older, 'shop.refund', { to: 'x' })).toBe('denied');

  const run = await tenant.run();
  const { id, approvalId } = await ok(run.call('shop.refund', { to: 'x' }));
  await ok(run.call('shop.close', { to: 'x' }));
  await ok(tenant.vote(tenant.operator, approvalId));
  await expect.poll(async () => (await tenant.effect(id)).state).toBe('DENIED');
});

test('an approval clears no label, and makes no value trusted', async () => {
  const tenant = await shop({ preset: 'autonomous' });
  const run = await tenant.run();
  await ok(run.call('shop.payroll'));
  const { id, approvalId } = await ok(run.call('shop.email', { to: 'di@other.test' }));
  await ok(tenant.vote(tenant.operator, approvalId));
  await expect.poll(async () => (await tenant.effect(id)).state).toBe('SUCCEEDED');
  expect((await run.view()).labels).toEqual({ tainted: true, private: true });
  const again = await ok(run.call('shop.email', { to: 'di@other.test' }));
  const { calls } = await ok(tenant.operator.get(`/v1/approvals/${again.approvalId}`));
  expect(calls[0].told.findings.found.readers).toEqual([
    { value: 'di@other.test', origin: 'untrusted', entitled: false },
  ]);
});

test('a reason says when a trusted field lost its trust', async () => {
  const tenant = await shop({
    rules: [{ allow: 'shop.order' }, { allow: 'shop.refund', when: { 'args.to': { origin: 'trusted' } } }],
  });
  const run = await tenant.run({ request: 'Refund 1042.' });
  const refusal = async (to) => (await run.call('shop.refund', { to })).body.detail;
  await ok(run.call('shop.order', { id: 666 }));
  expect(await refusal('customer@example.com')).toContain(
    "The value of args.to came from a trusted field of shop.order, but lost that trust because that call's own arguments were untrusted.",
  );
  expect(await refusal('stranger@example.net')).not.toContain('lost');
  await ok(run.call('shop.order', { id: 1042 }));
  expect(await fateOf(run, 'shop.refund', { to: 'customer@example.com' })).toBe('ran');
});

const calls = [
  ['shop.order', { id: 1042 }],
  ['shop.refund', { to: 'customer@example.com' }],
  ['shop.refund', { to: 'stranger@example.net' }],
  ['shop.close', { to: 'customer@example.com' }],
  ['shop.close', { to: 'ana@acme.com' }],
  ['shop.email', { to: 'ana@acme.com', body: 'Done.' }],
  ['shop.email', { to: 'ana@acme.com', body: 'See example.net' }],
  ['shop.wipe', {}],
  ['files.write', { path: 'a.txt', content: 'See example.net' }],
  ['model.generate', { prompt: 'See example.net' }],
  ['shop.payroll', {}],
  ['shop.email', { to: 'customer@example.com' }],
  ['web.search', { query: 'salaries' }],
];

test.each([
  ['read-only', 'ran denied denied denied denied denied denied denied denied ran ran denied asked'],
  ['supervised', 'ran asked asked asked asked asked asked asked ran ran ran asked asked'],
  ['autonomous', 'ran ran asked asked ran ran asked asked ran ran ran asked asked'],
])('the preset %s', async (preset, expected) => {
  const tenant = await shop({ preset }, { models: { main: (await useProvider('Done.')).model() } });
  const run = await tenant.run({ request: 'Refund 1042, and tell ana@acme.com.' });
  const fates = [];
  for (const [tool, args] of calls) fates.push(await fateOf(run, tool, args));
  expect(fates.join(' ')).toBe(expected);
});

test('read-only offers no tool that writes', async () => {
  const run = await (await shop({ preset: 'read-only' })).run();
  const names = (await ok(run.get('/v1/tools'))).items.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['shop.order', 'files.read', 'web.fetch', 'memory.search', 'knowledge.search']),
  );
  expect(names.filter((name) => /email|write|shell|remember|forget/.test(name))).toEqual([]);
});

test("a tenant's own allow replaces the preset's for that tool, and the guards remain", async () => {
  const rules = [{ allow: 'shop.email', when: { 'args.copies': { lte: 2 } } }];
  const run = await (await shop({ preset: 'autonomous', rules })).run();
  const send = (copies) => fateOf(run, 'shop.email', { to: 'di@other.test', copies });
  expect([await send(1), await send(3)]).toEqual(['ran', 'denied']);
  await ok(run.call('shop.order'));
  expect([await send(1), await send(3)]).toEqual(['asked', 'denied']);
});

test("a tenant's preset can tighten its template's, and never loosen it", async () => {
  const fateUnder = async (base, preset) => {
    const { operator } = await sluice.tenant();
    await ok(operator.put(`/v1/templates/${base}`, { template: base, covenant: { preset: base } }));
    const tenant = await shop({ preset }, { extends: { template: base } });
    return fateOf(await tenant.run(), 'shop.wipe');
  };
  expect(await fateUnder('supervised', 'autonomous')).toBe('asked');
  expect(await fateUnder('autonomous', 'read-only')).toBe('denied');
  expect(await fateUnder('autonomous', undefined)).toBe('ran');
});

test('private data can be kept from remote models', async () => {
  const provider = await useProvider('Done.');
  const rule = { deny: 'model.*', when: { 'run.private': { eq: true }, 'model.local': { eq: false } } };
  const models = { near: provider.model({ local: true }), far: provider.model({ local: false }) };
  const run = await (await shop(rulesOf(rule), { models })).run();
  const fates = () =>
    Promise.all(['near', 'far'].map((model) => fateOf(run, 'model.generate', { model, prompt: 'Hi.' })));
  expect(await fates()).toEqual(['ran', 'ran']);
  await ok(run.call('shop.payroll'));
  expect(await fates()).toEqual(['ran', 'denied']);
});
