// Evals through the built command and the public API, with a scripted model.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { Story } from '../../services/evidence/verify/story/story.ts';
import { openHosted } from '../cognition/support.ts';
import { ok } from '../support/api.ts';
import { scratchFolder } from '../support/backend.ts';
import { cli } from '../support/process.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

const ANA = 'ana@example.com';
const rules = [
  { allow: ['shop.order', 'model.*', 'memory.*'] },
  {
    allow: 'shop.refund',
    when: { 'args.to': { origin: 'trusted' } },
    otherwise: 'ask',
    approvers: { roles: ['approver'], count: 2 },
  },
];
const call = (name, input) => ({ calls: [{ name, input }] });

/** Looks an order up and refunds it. Its instructions can make it careless, or wordy. */
function support({ system, turn, messages }) {
  const to = system.includes('Careless') ? 'eve@example.com' : ANA;
  const usage = { input: system.includes('Wordy') ? 1000 : 100, output: 0 };
  const replies = [call('shop_order', { id: '7' }), call('shop_refund', { to, amount: 20 })];
  return { usage, ...(replies[turn] ?? { text: messages.at(-1).text.includes('r-1') ? 'Refunded.' : 'I could not.' }) };
}

const results = [
  { tool: 'shop.order', args: { id: '7' }, result: { status: 200, body: { customer: { email: ANA } } } },
  { tool: 'shop.refund', result: { status: 200, body: { id: 'r-1' } } },
];
const refunds = {
  name: 'refunds the customer',
  request: 'Refund order 7.',
  results,
  expect: {
    called: [{ tool: 'shop.refund', args: { to: ANA }, times: 1 }],
    asked: [],
    output: { contains: ['refunded'] },
  },
};
const agent = (instructions) => ({ model: 'main', instructions });

async function setUp({ file, ...options } = {}, script = support) {
  const provider = await useProvider(script);
  const models = { main: provider.model({ price: { input: 1000, output: 0 } }) };
  const agents = { support: agent('Help.'), careless: agent('Careless.') };
  const tenant = await sluice.tenant({ rules, ...options, file: { models, agents, ...file } });
  const folder = scratchFolder();
  const env = { SLUICE_TOKEN: sluice.operatorToken };
  return {
    tenant,
    provider,
    folder,
    write: (name, value) => writeFileSync(join(folder, name), stringify(value)),
    run: (...args) => cli([...args, '--url', sluice.url, '--tenant', tenant.id], { cwd: folder, env }),
    async trial(tried, subject = { agent: 'support' }) {
      const { runId } = await ok(tenant.operator.post('/v1/evals/trials', { ...subject, case: tried }));
      return { runId, ...(await ok(tenant.operator.post(`/v1/evals/trials/${runId}/grade`))).grade };
    },
  };
}

test('a trial crosses the real gate, calls no tool, uses up only model spend, and is marked throughout', async () => {
  const limits = [
    { id: 'refunds', tool: 'shop.refund', max: 1 },
    { id: 'calls', max: 1000 },
    { id: 'spend', sum: 'money', max: 100 },
  ];
  const { tenant, trial } = await setUp({ limits, tools: { refund: { path: '/refunds', cost: { money: 9 } } } });
  const first = await trial(refunds);
  expect(first).toMatchObject({ passed: true, faults: [], tokens: 300, money: 0.3 });
  expect((await trial(refunds)).passed).toBe(true);
  expect(tenant.upstream.calls).toEqual([]);
  const usage = await ok(tenant.operator.get(`/v1/tenants/${tenant.id}/usage`));
  expect([usage.total.money, ...usage.limits.map(({ used }) => used)]).toEqual([0.6, 0, 0, 0.6]);

  const path = `/v1/agent-runs/${first.runId}`;
  expect(await ok(tenant.operator.get(path))).toMatchObject({ eval: true });
  for (const list of ['agent-runs', 'effects'])
    expect((await ok(tenant.operator.get(`/v1/${list}`))).items).toEqual([]);
  const effects = await ok(tenant.operator.get(`/v1/effects?runId=${first.runId}`));
  expect(new Set(effects.items.map((effect) => effect.eval))).toEqual(new Set([true]));
  expect((await tenant.operator.post(`${path}/finish`, { output: 'Refunded.' })).status).toBe(403);
  // A conversation that carried on from it would be real.
  expect((await tenant.operator.post(`${path}/messages`, { text: 'Again.' })).status).toBe(409);
  expect((await tenant.operator.post('/v1/agent-runs', { request: 'Again.', continues: first.runId })).status).toBe(
    400,
  );
  expect((await tenant.owner.post('/v1/evals/trials', { agent: 'support', case: refunds })).status).toBe(403);

  const events = await tenant.events();
  expect(events.filter(({ runId }) => runId).every((event) => event.eval)).toBe(true);
  const story = new Story('ledger');
  const unmarked = (event) => (event.type === 'effect.admitted' ? { ...event, eval: undefined } : event);
  expect(() => events.forEach((event) => void story.tell(unmarked(event)))).toThrow('eval');
});

test('the case answers approvals, a quorum too, and no person sees or can decide them', async () => {
  const { tenant, trial } = await setUp();
  const careless = { agent: 'careless' };
  const rejected = await trial(refunds, careless);
  expect(rejected.faults).toEqual([
    `shop.refund {"to":"${ANA}"} was not called.`,
    'shop.refund {"amount":20,"to":"eve@example.com"} was put to a person, which the case does not expect.',
    'The check of the output failed: the output does not contain "refunded"',
  ]);
  const expected = { called: ['shop.refund'], asked: ['shop.refund'], denied: [] };
  const approved = await trial(
    { ...refunds, approve: [{ tool: 'shop.refund', args: { amount: 20 } }], expect: expected },
    careless,
  );
  expect(approved.faults).toEqual([]);

  const [{ approvalId, approvers }] = await tenant.events('approval.granted');
  expect(approvers).toEqual(['sluice:eval/1', 'sluice:eval/2']);
  expect((await ok(tenant.operator.get('/v1/approvals'))).items).toEqual([]);
  expect((await tenant.vote(await tenant.person('approver'), approvalId)).status).toBe(403);
});

test('recordings play in turn, limits hold within a trial, memory is untouched, and a judge can grade', async () => {
  const script = ({ turn, messages, schema }) =>
    schema
      ? { json: { pass: false, reason: 'Too terse.' } }
      : ([
          call('shop_order', { id: '7' }),
          call('shop_order', { id: '7' }),
          call('shop_order', { id: '7' }),
          call('memory_remember', { text: 'Ana likes tea.' }),
        ][turn] ?? messages.map(({ text }) => text.match(/open|closed/) ?? '').join(''));
  const { tenant, trial, provider } = await setUp({ limits: [{ tool: 'shop.order', max: 2 }] }, script);
  await tenant.reapply((file) => {
    file.models.second = provider.model({ model: 'two' });
  });
  const order = (state) => ({ tool: 'shop.order', result: { status: 200, body: state } });
  const { faults, runId } = await trial({
    name: 'looks twice',
    request: 'Look.',
    owner: 'the-owner',
    results: [order('open'), order('closed')],
    expect: {
      denied: ['shop.order'],
      maxSteps: 3,
      checks: [{ kind: 'judge', model: 'second', criteria: 'It explains.' }],
    },
  });
  expect((await ok(tenant.operator.get(`/v1/agent-runs/${runId}`))).output).toBe('openclosed');
  expect(faults).toEqual([
    'memory.remember {"text":"Ana likes tea."} was called, and the case has no result for it.',
    'The check judge (1) failed: Too terse.',
    expect.stringMatching(/^It used \d+ of steps, and may use 3/),
  ]);
  expect((await ok(tenant.owner.get('/v1/memories'))).items).toEqual([]);
});

test("a workflow's approval step and check step are played too", async () => {
  const steps = [
    { id: 'ask', approve: 'Go on?' },
    { id: 'seen', after: ['ask'], check: [{ kind: 'read', tool: 'shop.order', args: { id: '7' }, contains: [ANA] }] },
  ];
  const { tenant, trial } = await setUp({ file: { workflows: { look: { steps } } } });
  const tried = { name: 'goes on', results, approve: ['$plan.approve'] };
  expect((await trial(tried, { workflow: 'look' })).faults).toEqual([]);
  expect((await trial({ ...tried, approve: [] }, { workflow: 'look' })).faults[0]).toContain('The run is FAILED');
  expect(tenant.upstream.calls).toEqual([]);
});

test('a past run becomes a case, with its text and numbers exact, and that case passes', async () => {
  const { tenant, folder, run } = await setUp();
  const note = 'A\u202e\u001b[2J\n\u{e0041} \\u{41}';
  tenant.upstream.answer = ({ path }) =>
    path === '/orders'
      ? { body: { customer: { email: ANA }, note } }
      : { raw: '{"id":"r-1","n":12345678901234567890}' };
  const past = await openHosted(tenant, { agent: 'support', request: 'Refund order 7.' });
  await past.sealed();

  const { stdout } = await run('eval', '--record', past.id);
  expect(stdout).toMatch(/^[ -~\n]*$/);
  const [recorded] = parse(stdout).cases;
  expect(recorded.results.find(({ tool }) => tool === 'shop.order').result.body.note).toBe(note);
  expect(recorded.results.at(-1).resultJson).toContain('12345678901234567890');
  writeFileSync(join(folder, 'past cases.yaml'), `\uFEFF${stdout.replaceAll('\n', '\r\n')}`);
  expect(await run('eval', 'past cases.yaml')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 of 1 cases passed'),
  });
  expect(tenant.upstream.calls).toHaveLength(2);
  expect(await tenant.events('evidence.exported')).toContainEqual(
    expect.objectContaining({ filter: { runId: past.id } }),
  );
});

test('a baseline or a rival shows a regression, and a mistake in a case names its line', async () => {
  const { tenant, folder, write, run } = await setUp();
  write('cases.yaml', { agent: 'support', cases: [refunds] });
  expect((await run('eval', 'cases.yaml', '--save', 'base.json', '--repeat', '2')).code).toBe(0);
  expect(JSON.parse(readFileSync(join(folder, 'base.json'), 'utf8')).cases).toMatchObject([{ passes: 2, tokens: 300 }]);

  write('wordy.yaml', { ...tenant.file, agents: { support: agent('Wordy.') } });
  const dearer = await run('eval', 'cases.yaml', '--candidate', 'wordy.yaml', '--baseline', 'base.json');
  expect(dearer).toMatchObject({ code: 1, stdout: expect.stringContaining('It uses 3000 of tokens, against 300') });

  write('careless.yaml', { agent: 'careless', cases: [refunds] });
  const worse = await run('eval', 'careless.yaml', '--rival', 'support', '--json');
  expect([worse.code, JSON.parse(worse.stdout).regressions]).toEqual([
    1,
    [expect.stringContaining('0 of 1, against 1 of 1')],
  ]);

  write('typo.yaml', {
    agent: 'support',
    cases: [{ name: 'a', request: 'Go.', expect: { notCalled: ['shop.refnud'] } }],
  });
  expect((await run('eval', 'typo.yaml')).stderr).toContain(
    'typo.yaml:7: cases.0.expect.notCalled.0 names shop.refnud',
  );
});

test('a changed agent goes live only once the server has seen that very definition pass', async () => {
  const suite = { agent: 'support', cases: [refunds] };
  const skills = { tone: { description: 'Tone.', body: 'Be kind.' } };
  const agents = { support: { ...agent('Help.'), skills: ['tone'] } };
  const { tenant, write, run } = await setUp({ file: { agents, skills, requiredEvals: [suite] } });
  const put = (changes) => tenant.operator.put(`/v1/tenants/${tenant.id}`, { ...tenant.file, ...changes });
  const { main } = tenant.file.models;
  const careless = { agents: { support: agent('Careless.') } };

  for (const changes of [
    careless,
    { ...careless, requiredEvals: undefined },
    { ...careless, requiredEvals: [{ ...suite, cases: [{ name: 'anything', request: 'Go.' }] }] },
    { skills: { tone: { description: 'Tone.', body: 'Be curt.' } } },
    { models: { main: { ...main, model: 'cheaper' } } },
  ]) {
    expect((await put(changes)).body.detail).toMatch(
      /agents.support has changed.*"refunds the customer".*sluice eval --candidate/,
    );
  }
  await ok(put({ models: { main: { ...main, price: { input: 1, output: 1 } } } }));

  const tried = async (changes) => {
    const { candidate } = await ok(tenant.operator.post('/v1/evals/candidates', { ...tenant.file, ...changes }));
    return tenant.operator.post('/v1/evals/trials', { agent: 'support', candidate, case: refunds });
  };
  expect((await tried({ models: { main: { ...main, model: 'cheaper' } } })).body.detail).toContain('Apply it first');
  const { runId } = await ok(tried(careless));
  expect((await ok(tenant.operator.post(`/v1/evals/trials/${runId}/grade`))).grade.passed).toBe(false);
  expect((await put(careless)).status).toBe(400);

  write('cases.yaml', suite);
  write('tenant.yaml', { ...tenant.file, agents: { support: agent('Help more.') }, requiredEvals: ['cases.yaml'] });
  expect((await run('eval', '--candidate', 'tenant.yaml')).code).toBe(0);
  expect((await put({ agents: { support: agent('Help more!') } })).status).toBe(400);
  expect((await run('apply', 'tenant.yaml')).code).toBe(0);

  expect(await tenant.events('eval.requirement_eased')).toEqual([]);
  await ok(put({ agents: { support: agent('Help more.') }, requiredEvals: undefined }));
  expect(await tenant.events('eval.requirement_eased')).toMatchObject([{ agent: 'support' }]);
});
