// The real adapters, through the gate, against a server that speaks each wire format strictly.
import { describe, expect, test } from 'vitest';
import { Generation } from '#contracts/models';
import { parse } from '#contracts/validate';
import { ok } from '../support/api.ts';
import { protocols, vectorOf } from '../support/providers/index.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';
import { dispatchLive, KEY, PIXEL, resultOf, text, user, withModel } from './support.ts';

const sluice = useSluice({ worker: false });

const image = { type: 'image', mediaType: 'image/png', data: PIXEL };
const order = { name: 'shop.order', input: { type: 'object', properties: { id: { type: 'number' } } } };
const lookUp = { name: 'shop_order', input: { id: 7 } };
const callsIn = ({ content }) => content.filter(({ type }) => type === 'tool-call');
const answered = (reply) => [
  { role: 'assistant', content: reply.content },
  { role: 'tool', content: callsIn(reply).map((call) => resultOf(call, text('found'))) },
];

describe.each(protocols)('%s', (protocol) => {
  const setUp = (script, options) => withModel(sluice, script, { protocol, ...options });

  test('text, tools, images, JSON and vectors go there and back, capped, metered and with no taint', async () => {
    const calling = { text: ['Looking ', 'ünï 😀'], calls: [lookUp, { name: 'shop_order', input: { id: 8 } }] };
    const { provider, run, generate } = await setUp([calling, { json: { total: 3 }, finish: 'length' }]);
    const either = {
      name: '2 ways',
      input: { anyOf: [{ properties: { a: { const: 1 } }, additionalProperties: false }] },
    };
    const asking = { system: 'Be brief.', tools: [order, either] };
    const question = { role: 'user', content: [text('What is this?'), image] };

    const first = await generate({ ...asking, messages: [question], maxOutputTokens: 1e6 });
    const reply = parse(Generation, first.result);
    expect(reply).toMatchObject({ text: 'Looking ünï 😀', finish: 'tool-calls', usage: { input: 100, output: 10 } });
    expect(callsIn(reply).map(({ name, input }) => `${name} ${input}`)).toEqual([
      'shop.order {"id":7}',
      'shop.order {"id":8}',
    ]);
    expect(first.cost).toEqual({ model: 'main', tokens: 110, money: 120 });
    expect(provider.requests[0]).toMatchObject({
      system: 'Be brief.',
      maxOutputTokens: 4096,
      last: { images: [{ data: PIXEL }] },
    });

    const [seven, eight] = callsIn(reply);
    const results = { role: 'tool', content: [resultOf(eight, text('eight'), image), resultOf(seven, text('seven'))] };
    const messages = [question, { role: 'assistant', content: reply.content }, results];
    const schema = { type: 'object', properties: { total: { type: 'number' } } };
    const second = await generate({ ...asking, messages, schema, maxOutputTokens: 50 });
    expect(second.result).toMatchObject({ object: { total: 3 }, finish: 'length' });
    const sent = provider.requests[1];
    expect(sent).toMatchObject({ schema, maxOutputTokens: 50 });
    expect(sent.messages.slice(2, 4).map((message) => message.text)).toEqual(['seven', 'eight']);
    expect(sent.messages.slice(2).flatMap(({ images }) => images)).toMatchObject([{ data: PIXEL }]);
    expect(await run.view()).toMatchObject({ labels: { tainted: false }, cost: { tokens: 220, money: 240 } });

    for (const texts of [['one'], ['one', 'two']]) {
      const { result, error } = await ok(run.call('model.embed', { model: 'main', texts }));
      if (protocol === 'anthropic') expect(error.message).toContain('has no embeddings');
      else expect(result.vectors).toEqual(texts.map(vectorOf));
    }
  });

  test('a history that no provider would accept as it stands still gets an answer', async () => {
    const { provider, generate } = await setUp('Fine.');
    const call = (id, name, input) => ({ type: 'tool-call', id, name, input });
    const odd = call(`functions.x:${'0'.repeat(70)}`, 'no such tool!', '{"path":"a');
    const thought = { type: 'reasoning', text: 'Foreign.', opaque: { issuer: 'another', signature: 'theirs' } };
    const messages = [
      { role: 'tool', content: [resultOf({ id: 'gone', name: 'x' }, text('orphan'))] },
      user('Go.'),
      { role: 'assistant', content: [thought, text(' '), odd, call('same', 'a', '[]')] },
      user('Hurry.'),
      { role: 'tool', content: [resultOf(odd)] },
      { role: 'assistant', content: [call('same', 'a', '{}')] },
      { role: 'tool', content: [resultOf({ id: 'same', name: 'a' }, text('done'))] },
      { role: 'assistant', content: [thought, text('')] },
      user(''),
    ];
    expect((await generate({ system: ' ', messages, prompt: 'Well?' })).result.text).toBe('Fine.');
    expect(provider.requests[0].messages.map((message) => message.text)).toEqual([
      'Go.',
      '',
      'The result is empty.',
      'This call has no result.',
      'Hurry.',
      '',
      'done',
      'Well?',
    ]);
    expect(JSON.stringify(provider.requests[0].body)).not.toMatch(/Foreign|theirs/);
  });

  test('opaque data comes back unchanged after an approval and a restart, and goes to no other model', async () => {
    const other = await useProvider('Other.', { protocol });
    const { provider, tenant, generate } = await setUp(
      [{ reasoning: 'Hmm.', redacted: true, calls: [lookUp] }, 'Done.'],
      {
        model: protocol === 'anthropic' ? { options: { thinking: { type: 'enabled', budget_tokens: 1024 } } } : {},
        models: { other: other.model() },
        rules: [
          { id: 'cold', allow: '*' },
          { id: 'warm', ask: 'model.*', when: { 'args.temperature': { eq: 1 } } },
        ],
      },
    );
    const { result: reply } = await generate({ prompt: 'Go.', tools: [order], temperature: 0 });
    const messages = [user('Go.'), ...answered(reply)];
    const parked = await generate({ messages, tools: [order], temperature: 1 }, 'second');
    await Promise.all(['gateway', 'executor'].map(sluice.restart));
    await ok(tenant.vote(await tenant.person('approver'), parked.approvalId));
    await expect.poll(async () => (await tenant.effect(parked.id)).result?.text, { timeout: 20_000 }).toBe('Done.');
    const signs = { anthropic: { redacted: true }, gemini: { signed: true } }[protocol];
    expect(provider.requests[1].messages[1]).toMatchObject({ reasoning: 'Hmm.', ...signs });

    expect((await generate({ model: 'other', messages, temperature: 0 })).result.text).toBe('Other.');
    const { reasoning, redacted, signed } = other.requests[0].messages[1];
    expect([reasoning, redacted, signed].filter(Boolean)).toEqual([]);
  });

  test('a refusal is tried once, costs nothing, and says what a router needs', async () => {
    const date = new Date(1_800_000_000_000);
    const headers = [
      { 'retry-after': '1' },
      { 'retry-after': '3' },
      { date: date.toUTCString(), 'retry-after': new Date(+date + 90_000).toUTCString() },
      { 'retry-after': 'soon' },
    ];
    const { provider, run, generate } = await setUp([
      ...headers.map((each) => ({ status: 429, headers: each })),
      { tooLong: true },
      { status: 307, headers: { location: '/elsewhere' } },
      { status: 503, message: `Down. Your key is ${KEY}.` },
    ]);
    const effects = [];
    while (effects.length < 7) effects.push(await generate({ prompt: 'Go.' }));
    expect(effects.map(({ result }) => result)).toEqual([
      { status: 429, retryAfterMs: 1000 },
      { status: 429, retryAfterMs: 3000 },
      { status: 429, retryAfterMs: 90_000 },
      { status: 429 },
      { status: 400, tooLong: true },
      { status: 307 },
      { status: 503 },
    ]);
    expect(effects.at(-1)).toMatchObject({
      state: 'FAILED',
      error: { message: 'The provider of the model main answered 503. It said: Down. Your key is [secret].' },
    });
    expect(provider.requests).toHaveLength(7);
    expect((await run.view()).cost).toBeUndefined();
  });

  test('a stream that drops, breaks, never counts or is cancelled is ended, and charged an estimate', async () => {
    const chunks = Array(5).fill('forty characters of text in every chunk.');
    const endings = ['drop', 'close', 'error'].map((end) => ({ text: chunks, end }));
    const { provider, tenant, run, generate } = await setUp([
      ...endings,
      { text: chunks, usage: false },
      { text: chunks, end: 'hang' },
    ]);
    for (const state of ['FAILED', 'FAILED', 'FAILED', 'SUCCEEDED']) {
      const effect = await generate({ prompt: 'Go.' });
      expect(effect).toMatchObject({ state, cost: { estimated: true } });
      expect(effect.cost.tokens).toBeGreaterThanOrEqual(50);
      expect(effect.cost.tokens).toBeLessThan(100);
    }
    const hanging = generate({ prompt: 'Go.' });
    await expect.poll(() => provider.requests.length).toBe(5);
    await ok(run.cancel());
    expect(await hanging).toMatchObject({ state: 'FAILED', error: { code: 'aborted' }, cost: { estimated: true } });
    expect(await provider.requests[4].closed).toBe(true);

    const costs = (await tenant.events('effect.settled')).map(({ cost }) => cost.money);
    expect((await run.view()).cost).toMatchObject({ money: costs.reduce((a, b) => a + b), estimated: true });
  });

  test('text is passed on as it is written, gathered, whole by the end of a pause, and without the key', async () => {
    let resume;
    const pause = new Promise((resolve) => {
      resume = resolve;
    });
    const before = [...Array(200).fill('word '), '!', `${KEY.slice(0, 9)}`];
    const { tenant } = await setUp({ text: [...before, pause, KEY.slice(9), ' end s'] });
    const { pieces, outcome, shown } = await dispatchLive(sluice, tenant, { prompt: 'Go.' });
    await expect.poll(shown, { timeout: 20_000 }).toBe(`${'word '.repeat(200)}!`);
    resume();
    const whole = `${'word '.repeat(200)}![secret] end s`;
    expect(JSON.parse((await outcome).result).text).toBe(whole);
    expect(shown()).toBe(whole);
    for (const { text: piece, at } of pieces) expect(whole.slice(at, at + piece.length)).toBe(piece);
    expect(pieces.length).toBeLessThan(100);
  });
});

test.each(['openai', 'anthropic'])("%s: arguments that were cut off stay the model's own text", async (protocol) => {
  const cut = { calls: [{ name: 'shop_order', input: '{"path":"a' }], finish: 'length' };
  const { generate } = await withModel(sluice, [cut, 'Sorry.'], { protocol });
  const { result: reply } = await generate({ prompt: 'Go.', tools: [order] });
  expect(reply).toMatchObject({ finish: 'length', content: [{ input: '{"path":"a' }] });
  expect((await generate({ messages: [user('Go.'), ...answered(reply)] })).result.text).toBe('Sorry.');
});

test('a compatible provider is only configuration, and gets its reasoning back under its own names', async () => {
  const piece = { type: 'reasoning.text', index: 0 };
  const signed = [{ text: 'Hm' }, { text: 'm.', signature: 'sig' }].map((more) => ({
    reasoning_details: [{ ...piece, ...more }],
  }));
  const script = [{ deltas: [{ reasoning: 'Hmm.' }], text: 'A' }, { deltas: signed, text: 'B' }, 'C'];
  const { provider, tenant, generate } = await withModel(sluice, script);
  await tenant.reapply(({ models: { main } }) => {
    main.baseUrl += '/?api-version=1';
    main.headers = { 'Api-Key': '${secret:key}' };
    main.capField = 'max_completion_tokens';
    main.options = { reasoning_effort: 'low', temperature: null };
  });
  const messages = [];
  for (const _ of script) {
    messages.push(user('Go.'));
    messages.push({ role: 'assistant', content: (await generate({ messages, temperature: 0 })).result.content });
  }
  const { url, headers, body } = provider.requests[2];
  expect([url, headers['api-key']]).toEqual(['/v1/chat/completions?api-version=1', KEY]);
  expect(body).toMatchObject({ max_completion_tokens: 4096, reasoning_effort: 'low' });
  expect(body).not.toHaveProperty('temperature');
  expect(body.messages.filter(({ role }) => role === 'assistant')).toEqual([
    { role: 'assistant', content: 'A', reasoning: 'Hmm.' },
    { role: 'assistant', content: 'B', reasoning_details: [{ ...piece, text: 'Hmm.', signature: 'sig' }] },
  ]);
});

test("Gemini's wait is read from its body", async () => {
  const { generate } = await withModel(sluice, { status: 429, retryDelay: '2.5s' }, { protocol: 'gemini' });
  expect((await generate({ prompt: 'Go.' })).result).toEqual({ status: 429, retryAfterMs: 2500 });
});

describe('budgets', () => {
  test('the worst case is reserved, so calls made at once cannot overspend, and settles to what was used', async () => {
    let release;
    const held = new Promise((resolve) => {
      release = () => resolve({ usage: { input: 100, cached: 60, output: 10 } });
    });
    const { provider, run, generate } = await withModel(sluice, () => held, {
      model: { maxOutputTokens: 1000, price: { input: 1e6, cachedInput: 1e5, output: 2e6 } },
      limits: [{ id: 'spend', sum: 'money', max: 10_000 }],
    });
    const answers = [];
    const calls = Array.from({ length: 20 }, async () => answers.push(await generate({ prompt: 'Go.' })));
    await expect.poll(() => answers.length, { timeout: 20_000 }).toBe(17);
    release();
    await Promise.all(calls);
    expect(provider.requests).toHaveLength(3);
    expect(answers[0].code).toBe('limit_exceeded');

    const child = await run.child();
    const picture = { ...image, data: 'A'.repeat(100_000) };
    await ok(child.call('model.generate', { messages: [{ role: 'user', content: [picture] }] }));
    expect((await generate({ prompt: 'x'.repeat(10_000) })).code).toBe('limit_exceeded');
    expect([(await child.view()).cost, (await run.view()).cost]).toEqual([
      { money: 66, tokens: 110 },
      { money: 4 * 66, tokens: 440 },
    ]);
  });

  test('a model with no price is denied under a money limit, and counted under one on tokens', async () => {
    const { tenant, run, generate } = await withModel(sluice, 'Hi.', {
      model: { price: { input: 1 } },
      limits: [{ id: 'spend', sum: 'money', max: 100 }],
    });
    expect(await generate({ prompt: 'Go.' })).toMatchObject({
      code: 'not_countable',
      detail: expect.stringContaining('price'),
    });
    expect((await ok(run.call('model.embed', { model: 'main', texts: ['a'] }))).cost.money).toBe(0.0001);
    await tenant.reapply(({ covenant }) => Object.assign(covenant.limits[0], { sum: 'tokens', max: 2000 }));
    expect((await generate({ prompt: 'Go.' })).code).toBe('limit_exceeded');
    expect((await generate({ prompt: 'Go.', maxOutputTokens: 100 })).cost).toEqual({ model: 'main', tokens: 110 });
  });
});

test("the operator's model on loopback works, while web.fetch refuses that address and an admin cannot name it", async () => {
  const { provider, tenant, run, generate } = await withModel(sluice, 'Hi.');
  expect((await generate({ prompt: 'Go.' })).result.text).toBe('Hi.');
  expect((await ok(run.call('web.fetch', { url: provider.url }))).error.message).toContain(
    'egress rule public-address',
  );
  const { body } = await (await tenant.person('admin')).put(`/v1/tenants/${tenant.id}`, {
    ...tenant.file,
    connectors: {},
  });
  expect(body.errors).toMatchObject([{ path: ['models', 'main', 'baseUrl'] }]);

  const elsewhere = await useProvider();
  await tenant.reapply(({ models }) => Object.assign(models.main, elsewhere.model()));
  expect((await generate({ prompt: 'Go.' })).error).toMatchObject({
    code: 'not_sent',
    message: expect.stringContaining('bound'),
  });
  expect(elsewhere.requests).toEqual([]);
});

test('policy can keep a private run to local models, and a model that browses taints a run', async () => {
  const near = await useProvider('Near.');
  const { run, generate } = await withModel(sluice, 'Far.', {
    models: { near: near.model({ local: true, browses: true }) },
    tools: { order: { method: 'GET', access: 'read', private: true, trusted: ['a'] } },
    rules: [
      { id: 'all', allow: '*' },
      { id: 'stay', deny: 'model.*', when: { 'run.private': { eq: true }, 'model.local': { eq: false } } },
    ],
  });
  expect((await generate({ prompt: 'Go.' })).result.text).toBe('Far.');
  await generate({ model: 'near', prompt: 'Go.' });
  expect((await run.view()).labels).toEqual({ tainted: true, private: false });
  await ok(run.call('shop.order'));
  expect((await generate({ prompt: 'Go.' })).rule).toBe('stay');
  expect((await generate({ model: 'near', prompt: 'Go.' })).result.text).toBe('Near.');
});

test("health follows real calls but not a caller's mistakes, and only an admin sees the last error", async () => {
  const script = [{ tooLong: true }, { status: 500, message: 'On fire.' }, 'Hi.', { end: 'hang', text: 'H' }];
  const { tenant, generate } = await withModel(sluice, script);
  const card = async (viewer = tenant.owner) => (await ok(viewer.get('/v1/models'))).items[0];
  const after = async (args) => (await generate(args)) && (await card()).health;
  expect([await after({ prompt: ' ' }), await after({ prompt: 'Go.' })]).toEqual(['unknown', 'unknown']);
  expect([await after({ prompt: 'Go.' }), await after({ prompt: 'Go.' })]).toEqual(['failing', 'healthy']);
  expect(await card()).not.toHaveProperty('lastError');
  expect((await card(await tenant.person('admin'))).lastError.message).toContain('On fire.');

  await tenant.reapply(({ models }) => Object.assign(models.main, { timeout: '1s' }));
  expect((await card()).health).toBe('unknown');
  expect(await after({ prompt: 'Go.' })).toBe('failing');
});

test('mistakes in a file or a call are refused by their place, and with no model a call says how to add one', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  expect((await ok(run.call('model.generate', { prompt: 'Go.' }))).error.message).toContain('models: { main:');

  const provider = await useProvider();
  const mistakes = [
    [{ fallback: ['absent'] }, 'fallback.0'],
    [{ fallback: ['main'] }, 'fallback.0'],
    [{ apiKey: 'sk-plain' }, 'apiKey'],
    [{ baseUrl: `${provider.url}/v1/chat/completions` }, 'baseUrl'],
    [{ baseUrl: `${provider.url}/\${secret:key}` }, 'baseUrl'],
    [{ protocol: 'ollama' }, 'baseUrl'],
    [{ headers: { host: 'x' } }, 'headers.host'],
    [{ options: { max_tokens: null } }, 'options.max_tokens'],
    [{ protocol: 'gemini', options: { generationConfig: null } }, 'options.generationConfig.maxOutputTokens'],
    [{ contextTokens: 100, maxOutputTokens: 100 }, 'maxOutputTokens'],
  ];
  for (const [mistake, place] of mistakes) {
    const file = { ...tenant.file, models: { main: provider.model(mistake) } };
    const { body } = await tenant.operator.put(`/v1/tenants/${tenant.id}`, file);
    expect(body.errors?.[0].path.join('.'), JSON.stringify(mistake)).toBe(`models.main.${place}`);
  }

  await tenant.reapply((file) => Object.assign(file, { models: { a: provider.model(), b: provider.model() } }));
  const complaint = async (args) => {
    const { body } = await run.call('model.generate', args);
    return body.detail ?? body.error.message;
  };
  expect(await complaint({ prompt: 'Go.' })).toContain('model');
  expect(await complaint({ model: 'c' })).toContain('a, b');
  expect(await complaint({ model: 'a', messages: [{ role: 'user', content: [{ type: 'text' }] }] })).toContain(
    'text is required',
  );
  expect(await complaint({ model: 'a', messages: [{ role: 'assistant', content: [image] }] })).toContain(
    'args.messages.0',
  );
  expect(await complaint({ model: 'a', prompt: 'Go.', tools: [order, order] })).toContain('args.tools.1');
  expect(provider.requests).toEqual([]);
});
