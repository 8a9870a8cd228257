import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { inWords } from '../../services/evidence/verify/index.ts';
import { openHosted, runHosted } from '../cognition/support.ts';
import { allowAll, apiOf, ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();
const asking = [...allowAll, { ask: 'shop.email' }];
const linesIn = (text) => text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));

async function chatting(file) {
  const provider = await useProvider(['Zebra.', 'Two.', { calls: [{ name: 'shop_email', input: {} }] }, 'Done.']);
  const agents = { clerk: { model: 'main', tools: ['shop.*'] } };
  return sluice.tenant({ rules: asking, file: { models: { main: provider.model() }, agents, ...file } });
}

describe('a receipt', () => {
  async function receiptOf(tenant, by, { id }) {
    const { text } = await by.get(`/v1/agent-runs/${id}/receipt`);
    const verified = await tenant.verify(text);
    expect(verified).toMatchObject({ sound: true });
    return { text, ...verified };
  }

  test('shows each viewer no more than they may see, and no other run', async () => {
    const tenant = await sluice.tenant({
      rules: [...allowAll, { deny: 'shop.email', when: { 'args.to': { eq: 'vip' } } }],
    });
    const backend = await tenant.person('backend');
    const checks = [{ kind: 'read', tool: 'shop.order', args: { id: 'checked' } }];
    const opening = { onBehalfOf: 'the-owner', context: { tier: 'hidden' }, checks };
    const [run, other] = [await tenant.run(opening, backend), await tenant.run()];
    const [child, sibling] = [await run.child(), await run.child()];
    for (const [amount, each] of [run, other, child, sibling, run].entries()) {
      await ok(each.call('shop.refund', { amount }));
    }
    await ok(run.post(`${run.path}/finish`, { output: 'Done.' }));

    const owners = await receiptOf(tenant, tenant.owner, run);
    expect(owners.happened.calls.map(({ args, argsSource }) => [args.amount, argsSource])).toEqual(
      [0, 2, 3, 4].map((amount) => [amount, 'attested']),
    );
    expect(owners.text).not.toMatch(new RegExp(`hidden|shop.order|origins|vip|${other.id}`));
    expect(owners.notShown.join()).toContain('system runs are withheld (1)');

    const auditors = await receiptOf(tenant, await tenant.person('auditor'), run);
    expect([auditors.counts.runs, auditors.counts.withheld]).toEqual([4, 0]);
    expect(auditors.text).not.toMatch(new RegExp(`vip|${other.id}`));
    const approvers = await receiptOf(tenant, await tenant.person('approver'), run);
    expect(approvers.text).not.toMatch(/"payload"|"extract"/);
    const approvingOwners = await receiptOf(tenant, await tenant.person('approver', 'the-owner'), run);
    expect(approvingOwners.happened.calls.at(-1)).toMatchObject({ tool: 'shop.order', argsSource: 'withheld' });
    expect((await receiptOf(tenant, tenant.owner, child)).text).not.toContain(sibling.id);

    const strangers = [run, await tenant.person('member', 'another')];
    const answers = await Promise.all(strangers.map((by) => by.get(`${run.path}/receipt`)));
    expect(answers.map(({ status }) => status)).toEqual([403, 404]);
  });

  test('says that its run is not sealed, and has nothing of the conversation before it', async () => {
    const tenant = await chatting();
    const first = await runHosted(tenant, { agent: 'clerk', request: 'Giraffe?' });
    const second = await runHosted(tenant, { continues: first.id });
    const third = await openHosted(tenant, { continues: second.id });
    await third.approval();
    const { text, happened, notShown } = await receiptOf(tenant, tenant.operator, third);
    expect(text).not.toMatch(new RegExp(`Giraffe|Zebra|${first.id}`));
    expect(inWords(happened).join('\n')).toMatch(/Not sealed in this file.*No admission of it/s);
    expect(notShown.join()).toContain('there is no seal to count them');
  });
});

test('no cell of a CSV is run, rounded or hidden by a spreadsheet', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const cases = [
    ...['=1+1', '+x', '-x', '@x', '＝x', ' =x', '\u00a0=x', "'x", '007', '1234567890123456789', '1e5', '3/4'].map(
      (text) => [text, `"'${text}"`],
    ),
    ['\t=x\r\n\u202e', '"\\u{9}=x\\u{d}\\u{a}\\u{202e}"'],
    ['a;=x', '"a\\u{3b}=x"'],
    ['Zoë, "東京"; 😀', '"Zoë, ""東京""; 😀"'],
    [-12.5, '-12.5'],
    [9007199254740991, `"'9007199254740991"`],
    ['x'.repeat(40_000), `"${'x'.repeat(32_000)}… (cut short: it has 40000 characters)"`],
  ];
  for (const [value] of cases) await ok(run.call('shop.email', { value }));
  const csv = async (query) => {
    const headers = { authorization: `Bearer ${(await tenant.person('auditor')).token}` };
    const answer = await fetch(`${sluice.url}/v1/evidence/export.csv?verdict=admitted${query}`, { headers });
    return Buffer.from(await answer.arrayBuffer()).toString();
  };
  const [heading, ...rows] = (await csv('&disclose=true&columns=args.value')).trimEnd().split('\r\n');
  expect(heading).toMatch(/^\ufeff"seq",.*"args.value","content"$/);
  expect(rows.map((row) => /,"disclosed",(.*),"\{""value/.exec(row)[1])).toEqual(cases.map(([, cell]) => cell));
  expect(await csv('')).not.toContain('Zoë');
  expect((await tenant.events('evidence.exported')).map(({ disclosed }) => disclosed)).toEqual([true, false, false]);
  expect((await tenant.owner.get('/v1/evidence/export.csv')).status).toBe(403);
});

test('the feed gives each event once while others write, waits for news, and refuses a cursor of another history', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const read = async (query) => linesIn((await tenant.operator.get(`/v1/evidence/feed?${query}`)).text);
  const work = Promise.all(Array.from({ length: 20 }, () => ok(run.call('shop.email')))).then(() => ok(run.cancel()));
  const records = [];
  while (records.at(-1)?.type !== 'run.sealed') {
    records.push(...(await read(`cursor=${records.at(-1)?.cursor ?? 0}&limit=7&wait=20`)));
  }
  await work;
  const { cursor } = records.at(-1);
  expect(await read(`cursor=${cursor}`)).toEqual([]);
  const waiting = read(`cursor=${cursor}&wait=20&format=ocsf`);
  const events = await tenant.events();
  expect(await waiting).toMatchObject([{ class_uid: 6003, metadata: { event_code: 'evidence.exported' } }]);

  expect(records.map(({ seq, type }) => [seq, type])).toEqual(events.slice(0, -1).map(({ seq, type }) => [seq, type]));
  expect(new Set(records.map((record) => `${Object.keys(record)}`)).size).toBe(1);
  expect(records.flatMap(Object.values).filter((value) => value && typeof value === 'object')).toEqual([]);
  expect((await read(`from=${events.at(-1).time}`)).at(-1).seq).toBe(events.length - 1);
  for (const stale of [records[3].cursor.replace('4-', '5-'), cursor.replace('-', '0-')]) {
    expect((await tenant.operator.get(`/v1/evidence/feed?cursor=${stale}`)).status).toBe(409);
  }
});

describe('retention', () => {
  const retain = (tenant) => tenant.reapply((file) => Object.assign(file, { retention: { payloads: '1s' } }));
  const disclosed = async (tenant) => (await tenant.operator.get('/v1/evidence/export?disclose=true')).text;
  const gone = (tenant, word) => expect.poll(() => disclosed(tenant), { interval: 300 }).not.toContain(word);

  /** Afterwards a whole sweep has seen all that came before as old. */
  async function sweep(tenant) {
    await ok((await tenant.run({ request: 'Marker' })).cancel());
    await gone(tenant, 'Marker');
  }

  test('erases what is over and old, keeps what is needed, and leaves every view working', async () => {
    const [tenant, keeping] = [await sluice.tenant({ rules: asking }), await sluice.tenant()];
    await ok((await keeping.run({ request: 'Forever' })).cancel());
    const [over, open, doubted] = [await tenant.run({ request: 'Over' }), await tenant.run(), await tenant.run()];
    const done = await ok((await over.child()).call('shop.refund', { note: 'Over' }));
    const lapsed = await ok(over.call('shop.email', { note: 'Over' }));
    await ok(over.cancel());
    const child = await open.child();
    await ok(child.call('shop.refund', { note: 'Sibling' }));
    await ok(child.cancel());
    const parked = await ok(open.call('shop.email', { note: 'Parked' }));
    tenant.upstream.answer = () => ({ status: 500 });
    const unknown = await ok(doubted.call('shop.refund', { note: 'Doubted' }));
    tenant.upstream.answer = () => undefined;
    await ok(doubted.cancel());
    await retain(tenant);
    await sweep(tenant);

    const text = await disclosed(tenant);
    expect(['Over', 'Sibling', 'Parked', 'Doubted'].map((word) => text.includes(word))).toEqual([
      false,
      true,
      true,
      true,
    ]);
    expect(await tenant.verify(text)).toMatchObject({ sound: true });
    expect(await disclosed(keeping)).toContain('Forever');
    for (const path of [over.path, `/v1/effects/${done.id}`, `/v1/approvals/${lapsed.approvalId}`]) {
      expect(await ok(tenant.owner.get(path))).toMatchObject({ erased: true });
    }
    const lists = ['agent-runs', 'effects', 'approvals', 'overview'].map((list) => `/v1/${list}`);
    for (const path of [...lists, ...['transcript', 'timeline', 'receipt'].map((view) => `${over.path}/${view}`)]) {
      await ok(tenant.operator.get(path));
    }
    const recorded = (await tenant.events('retention.applied')).reduce((sum, { payloads }) => sum + payloads, 0);
    const erased = await sluice.sql(`select from gateway.payloads where tenant = $1 and key = ''`, [tenant.id]);
    expect(recorded).toBe(erased.length);

    await ok(tenant.vote(tenant.operator, parked.approvalId));
    expect((await ok(open.get(`/v1/effects/${parked.id}?wait=20`))).result.body).toEqual({ note: 'Parked' });
    await ok(tenant.operator.post(`/v1/effects/${unknown.id}/resolve`, { state: 'FAILED', reason: 'Doubted' }));
    await gone(tenant, 'Doubted');
  });

  test('keeps a conversation, and the file that it began under, while any branch of it is open', async () => {
    const tenant = await chatting();
    const first = await runHosted(tenant, { agent: 'clerk', request: 'Giraffe?' });
    await runHosted(tenant, { continues: first.id });
    const branch = await openHosted(tenant, { continues: first.id });
    const approval = await branch.approval();
    await runHosted(tenant, { continues: first.id });
    await tenant.reapply((file) => file.covenant.rules.unshift({ id: 'replaced', allow: 'shop.order' }));
    await tenant.reapply((file) => file.covenant.rules.shift());
    await retain(tenant);
    await sweep(tenant);
    expect(await disclosed(tenant)).toMatch(/Giraffe.*replaced/s);

    await ok(tenant.vote(tenant.operator, approval.id));
    expect((await branch.sealed()).state).toBe('COMPLETED');
    await gone(tenant, 'Giraffe');
    await gone(tenant, 'replaced');
    expect((await tenant.owner.post('/v1/agent-runs', { continues: first.id, request: 'More.' })).status).toBe(410);
    await sluice.restart('gateway');
    await ok((await tenant.run()).call('shop.refund'));
  });

  test("erases an account's ended calls while its run goes on", async () => {
    const tenant = await sluice.tenant({ rules: asking });
    const bot = await tenant.person('agent', 'bot');
    const parked = await ok(bot.call('shop.email', { note: 'Parked' }));
    const done = await ok(bot.call('shop.refund', { note: 'Ended' }, 'key'));
    await retain(tenant);
    await gone(tenant, 'Ended');
    expect(await ok(bot.call('shop.refund', { note: 'Ended' }, 'key'))).toMatchObject({ id: done.id, erased: true });
    await ok(tenant.vote(tenant.operator, parked.approvalId));
    await expect.poll(() => tenant.upstream.calls.map(({ args }) => args.note)).toEqual(['Ended', 'Parked']);
  });

  test('is bounded by a template, and takes no minutes for months', async () => {
    const template = `base-${randomUUID().slice(0, 8)}`;
    const retention = { payloads: '${with:longest}', atLeast: '30d' };
    const file = { template, parameters: { longest: '365d' }, retention };
    await ok(apiOf(sluice, sluice.operatorToken).put(`/v1/templates/${template}`, file));
    const tenant = await sluice.tenant({ file: { extends: { template } } });
    const apply = async (payloads) =>
      (await tenant.operator.put(`/v1/tenants/${tenant.id}`, { ...tenant.file, retention: { payloads } })).body.detail;
    expect([await apply('366d'), await apply('29d'), await apply('6m'), await apply('30d')]).toEqual([
      expect.stringContaining('retention.payloads must be at most 365d'),
      expect.stringContaining('retention.payloads must be at least 30d'),
      expect.stringContaining('retention.payloads must be a number of days'),
      undefined,
    ]);
  });
});
