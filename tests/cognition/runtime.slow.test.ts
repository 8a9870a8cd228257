import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { workLimits } from '#contracts/cognition';
import { Sluice } from '../../clients/sdk/index.ts';
import { RunFailure } from '../../services/cognition/work.ts';
import { ok } from '../support/api.ts';
import { cli } from '../support/process.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';
import { hostedRun, openHosted, runHosted } from './support.ts';
import { endLease, startWorker } from './workers.ts';

const sluice = useSluice({ worker: false });
const soon = { timeout: 15_000, interval: 10 };
const support = { agent: 'support' };
const askFirst = [{ allow: '*' }, { ask: 'shop.refund' }];

function refunding(steps) {
  return ({ turn }) => (turn < steps ? { calls: [{ name: 'shop_refund', input: { amount: turn } }] } : 'Done.');
}

async function setUp(script = 'Done.', { agent, agents, workflows, ...options } = {}) {
  const provider = await useProvider(script);
  const definition = { model: 'main', tools: ['shop.*'], recall: false, ...agent };
  const models = { main: provider.model(), other: provider.model() };
  const tenant = await sluice.tenant({
    ...options,
    file: { models, agents: { support: definition, ...agents }, workflows },
  });
  const sdk = (by = tenant.owner, url = sluice.url) => new Sluice({ url, token: by.token });
  return { provider, tenant, sdk, amounts: () => tenant.upstream.calls.map(({ args }) => args.amount) };
}

/** A worker that runs `script` in place of a mode, and finishes with what it returns. */
function scripted(script, options) {
  const perform = async (work) => {
    const output = await script(work);
    await work.operate('finishRun', { params: { runId: work.runId }, body: { output } });
  };
  return startWorker(sluice, { ...options, perform });
}

const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const jobOf = async ({ id }) => (await sluice.sql('select doc from gateway.runs where id = $1', [id]))[0].doc.hosted;

describe('recovery', () => {
  /** Each worker dies at the first call that none has died at. */
  async function dyingAtEveryCall(when, tenant) {
    const seen = new Set();
    const cut = (name, { key }) => name === 'gateway.call' && !seen.has(key) && seen.add(key) && when;
    const worker = await startWorker(sluice, { cut });
    const admitted = async () => (await ok(tenant.operator.get('/v1/effects'))).items.length;
    if (when === 'after') worker.onCut = () => expect.poll(admitted, soon).toBe(seen.size);
    return worker;
  }

  test.each(['before', 'after'])('a worker killed %s sending each call of ten steps repeats nothing', async (when) => {
    const { tenant, provider, amounts } = await setUp(refunding(10));
    const worker = await dyingAtEveryCall(when, tenant);
    expect(await (await openHosted(tenant, support)).sealed(50_000)).toMatchObject({ output: 'Done.' });
    expect(worker.dead.size).toBe(21);
    expect(amounts()).toEqual(upTo(10));
    expect(provider.requests.map(({ turn }) => turn)).toEqual(upTo(11));
    expect(await tenant.events('run.taken_over')).toHaveLength(21);
  });

  test('a workflow whose worker is killed at each of ten steps repeats nothing', async () => {
    const steps = upTo(10).map((amount) => ({
      id: `s${amount}`,
      tool: 'shop.refund',
      args: { amount, after: amount > 0 ? { $from: `s${amount - 1}.body.amount` } : { $from: 'input.first' } },
    }));
    const { tenant, amounts } = await setUp('', { workflows: { ten: { steps } } });
    const worker = await dyingAtEveryCall('after', tenant);
    const run = await openHosted(tenant, { workflow: 'ten', input: { first: 0 } });
    expect(await run.sealed(50_000)).toMatchObject({ state: 'COMPLETED', workflow: 'ten' });
    expect([worker.dead.size, amounts()]).toEqual([10, upTo(10)]);
  });

  test('a model call in flight is joined, and the worker that lost the run can do nothing more', async () => {
    const answer = held();
    const { tenant, provider } = await setUp({ text: [answer.promise, 'Done.'] });
    const worker = await startWorker(sluice, { cut: (name) => name === 'gateway.call' && 'after' });
    worker.onCut = () => expect.poll(() => provider.requests.length, soon).toBe(1);
    const run = await openHosted(tenant, support);
    await expect.poll(() => worker.tokens.length, soon).toBe(2);

    const stale = { token: worker.tokens[0], unwritten: { from: 0, entries: [] } };
    const finish = { operation: 'finishRun', params: { runId: run.id }, query: {} };
    for (const [name, request] of Object.entries({
      'gateway.call': { key: 'late', tool: 'shop.refund', args: '{}' },
      'gateway.journal': {},
      'gateway.delegate': { key: 'late', delegation: { to: support, request: '' } },
      'gateway.invoke': finish,
      'gateway.fail': { failure: 'No.' },
      'gateway.release': {},
    })) {
      await expect(worker.bus.call(name, { ...stale, ...request }), name).rejects.toThrow("no longer this worker's");
    }
    answer.resolve();
    expect(await run.sealed()).toMatchObject({ state: 'COMPLETED', output: 'Done.' });
    expect([provider.requests.length, tenant.upstream.calls.length]).toEqual([1, 0]);
  });

  test('a later worker is told the same denial, value and steering, whatever has changed', async () => {
    const { tenant } = await setUp('', { rules: [{ allow: 'shop.order' }] });
    const lives = [];
    const worker = await scripted(
      async (work) => {
        const denied = await work.call('refund', 'shop.refund', {});
        const value = await work.once('dice', 'dice', Math.random);
        const before = await work.steering('before');
        lives.push({ denied: denied.code, value, before });
        await work.call('first', 'shop.order', {});
        await work.call('second', 'shop.order', {});
        return work.steering('after');
      },
      { cut: (_name, { key }) => key === 'second' && lives.length === 1 && 'before' },
    );
    const run = await openHosted(tenant, support);
    worker.onCut = async () => {
      await tenant.reapply((file) => file.covenant.rules.push({ allow: '*' }));
      await ok(run.say('Hurry.'));
    };
    expect(await run.sealed()).toMatchObject({ output: ['Hurry.'] });
    expect(lives).toEqual([{ denied: 'policy_denied', value: lives[0].value, before: [] }, lives[0]]);
  });

  test('a run that keeps killing its workers fails, and says so', async () => {
    const { tenant } = await setUp();
    const worker = await startWorker(sluice, { cut: () => 'before' });
    expect((await runHosted(tenant, support)).failure).toMatch(/5 workers in a row/);
    expect(worker.dead.size).toBe(workLimits.lapses);
  });

  test('a worker that stops hands its runs on at once, through a restart of the gateway too', async () => {
    const { tenant, amounts } = await setUp(refunding(2));
    const release = tenant.upstream.hold();
    const first = await startWorker(sluice);
    const run = await openHosted(tenant, support);
    await expect.poll(amounts, soon).toEqual([0]);
    await first.stop();
    release();
    await startWorker(sluice);
    await sluice.restart('gateway');
    expect(await run.sealed()).toMatchObject({ state: 'COMPLETED' });
    expect(amounts()).toEqual([0, 1]);
    expect(await tenant.events('run.taken_over')).toEqual([]);
  });

  test('a run that only waits leaves its worker, and is woken by an approval, a child or the clock', async () => {
    const { tenant, amounts } = await setUp('', { rules: askFirst, agent: { agents: ['support'] } });
    await scripted(async (work) => {
      if (work.request === 'child') return (await work.call('refund', 'shop.refund', { amount: 7 })).state;
      if (work.request === 'pause') return work.pause('nap', 2.5 * workLimits.idleMs);
      return (await work.delegate('hand', { to: support, request: 'child' })).output;
    });
    const [parent, napper] = [
      await openHosted(tenant, support),
      await openHosted(tenant, { ...support, request: 'pause' }),
    ];
    for (const run of [parent, napper]) await expect.poll(async () => (await jobOf(run)).resting, soon).toBe(true);
    const [{ childId }] = await tenant.events('run.delegated');
    const child = hostedRun(tenant, childId);
    await expect.poll(async () => (await jobOf(child)).resting, soon).toBe(true);

    await ok(tenant.vote(await tenant.person('approver'), (await child.approval()).id));
    expect(await parent.sealed()).toMatchObject({ output: 'SUCCEEDED' });
    const { openedAt, sealedAt } = await napper.sealed();
    expect(Date.parse(sealedAt) - Date.parse(openedAt)).toBeGreaterThan(2.4 * workLimits.idleMs);
    expect(amounts()).toEqual([7]);
  });

  test('a rate limit is waited out, and the mode never sees it', async () => {
    const { tenant } = await setUp('', { limits: [{ tool: 'shop.*', window: '1s', max: 1 }] });
    await scripted(async (work) =>
      (await Promise.all(['a', 'b'].map((key) => work.call(key, 'shop.order', {})))).map(({ state }) => state),
    );
    expect((await runHosted(tenant, support)).output).toEqual(['SUCCEEDED', 'SUCCEEDED']);
    expect(await tenant.events('effect.denied')).not.toEqual([]);
  });

  test('many runs go at once, and a backlog keeps no other tenant waiting', async () => {
    const [busy, quiet] = [await setUp(), await setUp()];
    const runs = await Promise.all(upTo(100).map(() => openHosted(busy.tenant, support)));
    runs.push(await openHosted(quiet.tenant, support));
    const started = [];
    const all = held();
    await scripted(async (work) => {
      if (started.push(work.tenant) === runs.length) all.resolve();
      await all.promise;
      return (await work.call('refund', 'shop.refund', { amount: 1 })).state;
    });
    for (const run of runs) expect((await run.sealed()).output).toBe('SUCCEEDED');
    expect(started.indexOf(quiet.tenant.id)).toBeLessThan(64);
    expect(busy.amounts()).toHaveLength(100);
  });
});

describe('authority', () => {
  test('a cancel through another gateway at step 2 of 10 admits nothing more', async () => {
    const { tenant, provider, amounts } = await setUp(refunding(10));
    const late = held();
    tenant.upstream.answer = ({ args }) => (args.amount === 1 ? late.promise : undefined);
    await startWorker(sluice);
    const run = await openHosted(tenant, support);
    await expect.poll(amounts, soon).toEqual([0, 1]);
    const other = await sluice.secondGateway();
    expect(await ok(tenant.owner.at(other).post(`${run.path}/cancel`))).toMatchObject({ state: 'CANCELLING' });
    late.resolve();
    expect(await run.sealed()).toMatchObject({ state: 'CANCELLED' });
    expect([amounts(), provider.requests.length]).toEqual([[0, 1], 2]);
  });

  test("an agent's layer implies its own model, and nothing passes the covenant", async () => {
    const { tenant } = await setUp('Hi.', { agent: { tools: ['shop.order', 'shop.refund'] } });
    await scripted(async (work) => {
      const calls = [
        ['model.generate', { model: 'main', prompt: 'Hi' }],
        ['model.generate', { model: 'other', prompt: 'Hi' }],
        ['shop.order', {}],
        ['shop.refund', {}],
        ['shop.email', {}],
        ['shop.order', { text: '\ud800' }],
      ];
      const answers = await Promise.all(calls.map(([tool, args], at) => work.call(`${at}`, tool, args)));
      const derived = work.operate('deriveRun', { params: { runId: work.runId }, body: {} });
      return [...answers.map(({ state, code = state }) => code), await derived.catch(({ code }) => code)];
    });
    const outside = 'outside_capability';
    const narrowed = { ...support, tools: ['shop.order', 'shop.email'] };
    const { output } = await runHosted(tenant, narrowed);
    expect(output).toEqual(['SUCCEEDED', outside, 'SUCCEEDED', outside, outside, 'invalid_request', 'forbidden']);
    await tenant.reapply((file) => (file.covenant = { rules: [{ allow: 'shop.*' }] }));
    expect((await runHosted(tenant, narrowed)).output[0]).toBe('policy_denied');
  });

  test('nobody is given a token, and revoking the opener stops the agent', async () => {
    const { tenant, amounts } = await setUp(refunding(3));
    const release = tenant.upstream.hold();
    const worker = await startWorker(sluice);
    const opened = await ok(tenant.owner.post('/v1/agent-runs', { request: 'Go.', ...support }));
    const run = hostedRun(tenant, opened.id, tenant.operator);
    expect(opened.token).toBeUndefined();
    expect((await tenant.owner.post(`${run.path}/token`)).status).toBe(403);
    await expect.poll(amounts, soon).toEqual([0]);

    await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-owner' }));
    release();
    await endLease(sluice, worker.tokens[0]);
    expect((await run.sealed()).failure).toMatch(/revoked/);
    expect(amounts()).toEqual([0]);
  });

  test('a child is opened once, is narrower, and launders nothing', async () => {
    const agents = { clerk: { model: 'other' }, stranger: { model: 'main' } };
    const rules = [
      { allow: ['model.*', 'shop.order', 'shop.email'] },
      { allow: 'shop.refund', when: { 'args.to': { origin: ['request', 'trusted'] } } },
    ];
    const agent = { agents: ['clerk'], tools: ['shop.order', 'shop.refund'] };
    const { tenant } = await setUp('Hi.', { agent, agents, rules });
    await scripted(async (work) => {
      const state = async (tool, args) => (await work.call(tool, tool, args)).state;
      if (work.task.name === 'clerk') {
        return [
          await state('model.generate', { model: 'other', prompt: 'Hi' }),
          await state('shop.email', {}),
          await state('shop.refund', { to: 'eve@example.com' }),
        ];
      }
      const hand = (key, to) => work.delegate(key, { to, request: 'Pay eve@example.com' });
      const [first, again] = [await hand('a', { agent: 'clerk' }), await hand('a', { agent: 'clerk' })];
      const refused = [await hand('b', { agent: 'stranger' }), await hand('c', { specialist: { model: 'main' } })];
      return { child: first.output, same: first.runId === again.runId, refused: refused.map(({ state }) => state) };
    });
    expect(await runHosted(tenant, support)).toMatchObject({
      output: { child: ['SUCCEEDED', 'DENIED', 'DENIED'], same: true, refused: ['DENIED', 'DENIED'] },
    });
    expect(await tenant.events('run.delegated')).toHaveLength(1);
  });

  test('a failure says why, and a bug says nothing of itself', async () => {
    const { tenant } = await setUp();
    await scripted(({ request }) =>
      Promise.reject(request === 'bug' ? new Error('secret') : new RunFailure('No stock.')),
    );
    const failed = await runHosted(tenant, support);
    expect(failed).toMatchObject({ state: 'FAILED', stopReason: 'failed', failure: 'No stock.', agent: 'support' });
    expect((await runHosted(tenant, { ...support, request: 'bug' })).failure).toMatch(/^Something went wrong inside/);
    expect((await hostedRun(tenant, failed.id, await tenant.person('approver')).view()).failure).toBeUndefined();
  });

  test.each([
    [{ agent: 'constructor' }, /"constructor" is not defined \(known: support\). Add it under "agents:"/],
    [{ workflow: 'w' }, /known: none/],
    [{ ...support, workflow: 'w' }, /cannot be given with/],
    [{ ...support, request: ' ' }, /request must not be blank/],
    [{ input: 1 }, /input is only for/],
  ])('%j is refused', async (body, detail) => {
    const { tenant } = await setUp();
    expect((await tenant.owner.post('/v1/agent-runs', { request: 'Go.', ...body })).body.detail).toMatch(detail);
    expect(await tenant.events('run.')).toEqual([]);
  });
});

describe('people', () => {
  test('text streams to those who may see results, at any gateway, and a cancel ends it', async () => {
    const start = held();
    const { tenant, provider, sdk } = await setUp({ text: [start.promise, 'Hel', 30, 'lo'], end: 'hang' });
    await startWorker(sluice);
    const run = await sdk().startRun({ request: 'Go.', ...support });
    const other = await sluice.secondGateway();
    const viewers = [sdk(), sdk(tenant.owner, other.url), sdk(await tenant.person('approver'))];
    const seen = viewers.map(() => ({ text: '', types: [] }));
    const following = viewers.map(async (viewer, at) => {
      const onText = ({ text }) => (seen[at].text += text);
      for await (const { type } of (await viewer.run(run.id)).events({ onText })) seen[at].types.push(type);
    });
    await expect.poll(() => seen.every(({ types }) => types.includes('effect.admitted')), soon).toBe(true);
    start.resolve();
    await expect.poll(() => seen.map(({ text }) => text), soon).toEqual(['Hello', 'Hello', '']);

    await run.cancel();
    await Promise.all(following);
    expect(await provider.requests[0].closed).toBe(true);
    expect(seen.map(({ types, text }) => [types.at(-1), text])).toEqual(
      ['Hello', 'Hello', ''].map((text) => ['run.sealed', text]),
    );
    expect(await run.wait()).toMatchObject({ state: 'CANCELLED' });
  });

  test('a message reaches the next turn, and one that comes too late opens the next run', async () => {
    const { tenant, provider, amounts } = await setUp((request) =>
      request.index === 0 ? refunding(1)(request) : 'Done.',
    );
    const release = tenant.upstream.hold();
    const worker = await startWorker(sluice, {
      cut: (_name, { operation }) => operation === 'finishRun' && worker.dead.size === 0 && 'before',
    });
    const run = await openHosted(tenant, support);
    await expect.poll(amounts, soon).toEqual([0]);
    await ok(run.say('Be brief.'));
    worker.onCut = async () => {
      await ok(run.say('And the invoice?'));
      await ok(tenant.owner.post(`${run.path}/finish`, { output: 'Done.' }));
    };
    release();

    const { continuedBy, unheard } = await run.sealed();
    expect(unheard).toBeUndefined();
    expect(await hostedRun(tenant, continuedBy).sealed()).toMatchObject({
      request: 'And the invoice?',
      continues: run.id,
    });
    expect(provider.requests.slice(1).map(({ last }) => last.text)).toEqual([
      'Be brief.',
      expect.stringMatching(/And the invoice\?$/),
    ]);
  });

  test('a continued run has the labels, words and bounds of the one before, and only its opener continues it', async () => {
    const rules = [
      { allow: ['shop.order', 'shop.email'] },
      { allow: 'shop.refund', when: { 'args.to': { origin: 'request' } } },
    ];
    const { tenant } = await setUp('', { rules });
    await scripted(async (work) => {
      const earlier = await work.earlier();
      if (earlier.length === 0) return (await work.call('read', 'shop.order', { id: 1 })).state;
      const calls = [
        ['shop.refund', { to: 'ann@example.com' }],
        ['shop.email', {}],
      ];
      const states = await Promise.all(calls.map(async ([tool, args]) => (await work.call(tool, tool, args)).state));
      return [earlier.map(({ request }) => request), (await earlier[0].called('read')).state, ...states];
    });
    const request = 'I am ann@example.com';
    const first = await openHosted(tenant, { ...support, request, tools: ['shop.order', 'shop.refund'] });
    await first.sealed();
    const second = await runHosted(tenant, { continues: first.id, request: 'Refund me.' });
    expect(second).toMatchObject({ agent: 'support', output: [[request], 'SUCCEEDED', 'SUCCEEDED', 'DENIED'] });

    const third = await ok(first.say('Again.'));
    expect(third).toMatchObject({ continues: second.id, labels: { tainted: true } });
    expect((await hostedRun(tenant, third.id).sealed()).output[0]).toEqual([request, 'Refund me.']);
    const by = async (role) =>
      (await (await tenant.person(role)).post('/v1/agent-runs', { request: 'Hi', continues: first.id })).status;
    expect([await by('admin'), await by('member')]).toEqual([404, 404]);
  });

  test('the command line shows the run, prints the answer as text, and exits by the outcome', async () => {
    const { tenant, provider } = await setUp(
      ({ last, turn }) =>
        last.text === 'Fail.' ? { status: 400 } : turn > 0 ? 'Done.\n\u001b[2J' : refunding(1)({ turn }),
      { rules: askFirst },
    );
    await startWorker(sluice);
    const command = (...args) => cli([...args, '--url', sluice.url], { env: { SLUICE_TOKEN: tenant.owner.token } });
    const image = join(await mkdtemp(join(tmpdir(), 'sluice a ')), 'receipt.txt');
    await writeFile(image, Buffer.from('89504e470d0a1a0a', 'hex'));

    const id = (await command('run', '--agent', 'support', 'Refund it.', '--image', image, '--detach')).stdout.trim();
    await ok(tenant.vote(await tenant.person('approver'), (await hostedRun(tenant, id).approval()).id));
    const followed = await command('follow', id);
    expect(followed).toMatchObject({ code: 0, stdout: 'Done.\n\\u{1b}[2J\n' });
    expect(followed.stderr).toMatch(/approved by the-approver\n· shop.refund succeeded\n.*COMPLETED.*220 tokens/s);
    expect(provider.requests[0].last.images).toHaveLength(1);

    const failed = await command('run', '--continue', id, 'Fail.', '--json');
    expect([failed.code, JSON.parse(failed.stdout)]).toMatchObject([2, { state: 'FAILED', continues: id }]);

    const transcript = `/v1/agent-runs/${id}/transcript`;
    const { items } = await ok(tenant.owner.get(transcript));
    const payloads = (type) => items.filter(({ event }) => event.type === type).map(({ payload }) => payload);
    expect(payloads('effect.parked')).toEqual([{ args: { amount: 0 } }]);
    expect(payloads('effect.admitted')).toEqual([undefined, undefined, undefined]);
    expect(payloads('effect.settled')[1].result.body).toEqual({ amount: 0 });
    expect((await (await tenant.person('approver')).get(transcript)).status).toBe(403);
  });
});

function held() {
  const hold = {};
  hold.promise = new Promise((resolve) => {
    hold.resolve = resolve;
  });
  return hold;
}
