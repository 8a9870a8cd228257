import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { limits } from '#contracts/limits';
import { answering, gist, openExecutor, serve } from './harness.ts';

let executor;
/** Every name leads to this machine, as soon as this resolves. */
let resolving = Promise.resolve();
let lookups = 0;

beforeAll(async () => {
  executor = await openExecutor(async () => {
    lookups++;
    await resolving;
    return [{ address: '127.0.0.1', family: 4 }];
  });
});
afterAll(() => executor.close());

async function callOnce(respond, tool = {}, args = {}, base = '') {
  const upstream = await serve(respond);
  const outcome = await executor.dispatch(await executor.httpTool(upstream.url + base, tool), args);
  return { outcome, requests: upstream.requests };
}

function holdLookups() {
  let release;
  resolving = new Promise((resolve) => {
    release = resolve;
  });
  return release;
}

describe('describing', () => {
  const shop = { kind: 'http', baseUrl: 'https://shop.example.com/api', tools: { refund: {} } };

  test('defaults assume the worst, and declared settings are kept', async () => {
    const order = { access: 'read', timeout: '2d', private: true, subject: 'args.id', cost: { money: 2 } };
    const tools = await executor.toolsOf({ ...shop, tools: { refund: {}, order } });
    expect(tools.refund).toMatchObject({
      name: 'up.refund',
      input: { type: 'object' },
      idempotent: false,
      private: false,
      keepTrust: false,
      route: { access: 'write', timeoutMs: 30_000, trusted: [], cost: {}, target: { method: 'POST', path: '/api/' } },
    });
    expect(tools.order).toMatchObject({
      private: true,
      subject: 'args.id',
      route: { access: 'read', timeoutMs: limits.maxToolTimeoutMs, cost: { money: 2 }, target: { method: 'GET' } },
    });
  });

  test.each([
    [{ baseUrl: 'http://[oops' }, 'baseUrl', /valid URL/],
    [{ baseUrl: 'https://ana:pw@shop.example.com' }, 'baseUrl', /credentials/],
    [{ baseUrl: 'https://shop.example.com/#top' }, 'baseUrl', /fragment/],
    [{ baseUrl: 'https://shop.example.com/{id}' }, 'baseUrl', /placeholder/],
    [{ baseUrl: 'https://shop.example.com/?key=${secret:key}' }, 'baseUrl', /only in headers/],
    [{ headers: { A: 'one\r\nB: two' } }, 'headers.A', /one line/],
    [{ headers: { Host: 'elsewhere' } }, 'headers.Host', /Sluice sets/],
    [{ headers: { 'Idempotency-Key': 'k' } }, 'headers.Idempotency-Key', /Sluice sets/],
    [{ headers: { A: '1', a: '2' } }, 'headers.a', /twice/],
    [{ headers: { A: '${secret:no spaces}' } }, 'headers.A', /secret:NAME/],
    [{ headers: { A: '${secret:fine} ${secrets.key}' } }, 'headers.A', /secret:NAME/],
    [{ tools: { $list: {} } }, 'tools.$list', /begin with \$/],
    [{ tools: { 'get_*': {} } }, 'tools.get_*', /no \*/],
    [{ tools: { ['n'.repeat(199)]: {} } }, `tools.${'n'.repeat(199)}`, /200 characters/],
    [{ tools: { a: { path: '/{id' } } }, 'tools.a.path', /braces/],
    [{ tools: { a: { path: '/?{name}=1' } } }, 'tools.a.path', /name of a parameter/],
  ])('%j is an error', async (change, path, message) => {
    const { tools, errors } = await executor.describe({ ...shop, ...change });
    expect(tools).toEqual([]);
    expect(errors.map((error) => [error.path.join('.'), error.message])).toEqual([
      [path, expect.stringMatching(message)],
    ]);
  });

  test("a tenant admin's file may name only public HTTPS hosts", async () => {
    const errorsFor = async (baseUrl) => (await executor.describe({ ...shop, baseUrl }, { reach: 'public' })).errors;
    expect(await errorsFor(shop.baseUrl)).toEqual([]);
    const refused = ['localhost', 'a.localhost.', 'intranet', '127.0.0.1', '0x7f.1', '[::1]', '[::ffff:127.0.0.1]'];
    for (const url of ['http://shop.example.com', ...refused.map((host) => `https://${host}`)]) {
      expect(await errorsFor(url), url).toMatchObject([{ path: ['baseUrl'] }]);
    }
  });
});

describe('the request', () => {
  test("a write carries the arguments as they were hashed, and the effect's id as its key", async () => {
    const upstream = await serve();
    const tool = await executor.httpTool(upstream.url, { cost: { money: 3 } }, { 'X-Shop': 'one' });
    const args = '{"10":1e+21,"9":"é\\u0000"}';
    expect(await executor.dispatch(tool, args, { effectId: 'e1' })).toEqual({
      state: 'SUCCEEDED',
      result: '{"status":200,"body":null}',
      trusted: [],
      untrusted: false,
      usage: { money: 3 },
    });
    const headers = { 'idempotency-key': 'e1', 'content-type': 'application/json', 'x-shop': 'one' };
    expect(upstream.requests).toMatchObject([{ method: 'POST', url: '/', body: args, headers }]);
  });

  test.each([
    [
      { method: 'GET', path: '/o/{id}' },
      { id: 'a/b?c#é', q: 'x&y=z' },
      '/api/o/a%2Fb%3Fc%23%C3%A9?v=2&q=x%26y%3Dz',
      '',
    ],
    [{ method: 'DELETE', path: '/o' }, { id: [1, 2], all: true }, '/api/o?v=2&id=1&id=2&all=true', ''],
    [{ method: 'GET', path: '/café?q={q}' }, { q: '&v=3' }, '/api/caf%C3%A9?v=2&q=%26v%3D3', ''],
    [{ method: 'PUT', path: '/o/{id}' }, { id: 7, b: 1, a: null }, '/api/o/7?v=2', '{"a":null,"b":1}'],
    [{ encoding: 'form' }, { to: 'a b', items: [{ sku: 1 }] }, '/api/?v=2', 'to=a+b&items%5B0%5D%5Bsku%5D=1'],
  ])('%j with %j', async (tool, args, url, body) => {
    expect((await callOnce(undefined, tool, args, '/api/?v=2')).requests).toMatchObject([{ url, body }]);
  });

  test.each(['..', '.', '', '../admin', 'a\\..', '/', null, undefined, ['a'], { a: 1 }].map((id) => [id]))(
    'the path argument %j is refused',
    async (id) => {
      const { outcome, requests } = await callOnce(undefined, { path: '/orders/{id}/refund' }, { id });
      expect([gist(outcome), requests]).toEqual(['FAILED not_sent', []]);
      expect(outcome.error.message).toContain('argument id');
    },
  );

  test.each([{ account: 2 }, { ACCOUNT: 2 }, { 'account[]': 2 }, { account: { ne: 1 } }, { filter: { owner: 'b' } }])(
    '%j cannot override a fixed parameter',
    async (args) => {
      const { outcome, requests } = await callOnce(undefined, { method: 'GET' }, args, '?account=1&filter[owner]=a');
      expect([gist(outcome), requests]).toEqual(['FAILED not_sent', []]);
    },
  );

  test('connections are kept alive', async () => {
    const upstream = await serve();
    const tool = await executor.httpTool(upstream.url);
    for (let call = 0; call < 20; call++) expect(gist(await executor.dispatch(tool))).toBe('SUCCEEDED');
    expect(upstream.connections).toBeLessThan(3);
  });
});

describe('the result', () => {
  const deep = '['.repeat(100_000) + ']'.repeat(100_000);

  test.each([
    ['large numbers', '{"id": 9007199254740993, "n": 1.10}', 'application/json', '{"id": 9007199254740993, "n": 1.10}'],
    ['mislabelled JSON', '[1]\n', 'text/html', '[1]'],
    ['text', '42', 'text/plain', '"42"'],
    ['broken JSON', '{"a":1},"status":500', 'application/json', '"{\\"a\\":1},\\"status\\":500"'],
    ['a byte order mark', '\ufeff{"a":1}', 'application/json', '{"a":1}'],
    ['NUL', 'a\0b', 'text/plain', '"a\\u0000b"'],
    [
      'lone surrogates',
      '["\\ud800","\\ud83d\\ude00","\\\\ud800"]',
      'text/json',
      '["\\ufffd","\\ud83d\\ude00","\\\\ud800"]',
    ],
    ['deep nesting', deep, 'application/json', `"${deep}"`],
    ['another charset', Buffer.from([0xe9]), 'text/plain; charset=iso-8859-1', '"é"'],
    ['invalid UTF-8', Buffer.from([0x22, 0xff, 0x22]), 'application/json', '"Iv8i","encoding":"base64"'],
    ['an image', 'GIF', 'image/gif', '"R0lG","encoding":"base64"'],
  ])('%s', async (_name, body, type, expected) => {
    const { outcome } = await callOnce(answering(200, body, type));
    expect(outcome).toMatchObject({ state: 'SUCCEEDED', result: `{"status":200,"body":${expected}}`, untrusted: true });
  });

  test.each([
    ['{"customer":{"email":"a@b"}}', ['customer.email'], ['a@b'], false],
    ['{"customer":{"email":"a@b"},"note":"hi"}', ['customer.email'], ['a@b'], true],
    ['{"customer":{"email":"a@b"},"obey me":null}', ['customer.email'], ['a@b'], true],
    ['{"customer":"obey me"}', ['customer.email'], [], true],
    ['{"customer":{"id":7,"tags":["x",true]}}', ['customer'], [7, 'x'], false],
    ['{"items":[{"sku":"a"},{"sku":"b"}]}', ['items.*.sku'], ['a', 'b'], false],
    ['{"items":{"obey me":{"sku":"a"}}}', ['items.*.sku'], ['a'], true],
    ['["a","b"]', ['0'], ['a'], true],
    ['{"ids":[9007199254740993,5]}', ['ids'], [5], false],
    ['{"email":"a@b","email":"evil@b"}', ['email'], [], true],
    ['{"a.b":"x"}', ['a.b'], [], true],
    ['plain words', ['email'], [], true],
  ])('%s with trusted %j', async (body, paths, trusted, untrusted) => {
    expect((await callOnce(answering(200, body), { trusted: paths })).outcome).toMatchObject({ trusted, untrusted });
  });

  test('only a success is trusted, and only so many values', async () => {
    const body = JSON.stringify({ ids: Array.from({ length: 1500 }, (_, id) => id) });
    const outcomeOf = async (status) => (await callOnce(answering(status, body), { trusted: ['ids'] })).outcome;
    expect((await outcomeOf(200)).trusted).toHaveLength(limits.trustedValuesPerResult);
    expect(await outcomeOf(404)).toMatchObject({ trusted: [], untrusted: true });
  });
});

describe('classifying', () => {
  const redirect = (status) => (response) => response.writeHead(status, { location: '/again' }).end();
  const cutOff = (response) => response.writeHead(201, { 'content-length': 9 }).write('{', () => response.destroy());
  const huge = answering(200, Buffer.alloc(limits.resultBytes + 1, 'a'));
  const hugeOnceEncoded = answering(200, Buffer.alloc(limits.resultBytes - 100), 'image/png');

  test.each([
    ['404', answering(404, '"no"'), 'FAILED upstream_refused', 'FAILED upstream_refused', '{"status":404,"body":"no"}'],
    ['503', answering(503, '"no"'), 'UNKNOWN upstream_error', 'FAILED upstream_error', '{"status":503,"body":"no"}'],
    ['303', redirect(303), 'UNKNOWN upstream_error', 'FAILED upstream_error', '{"status":303,"body":null}'],
    ['307', redirect(307), 'UNKNOWN upstream_error', 'FAILED upstream_error', '{"status":307,"body":null}'],
    ['a reset', (response) => response.destroy(), 'UNKNOWN connection_lost', 'FAILED connection_lost', undefined],
    ['a body cut off', cutOff, 'SUCCEEDED connection_lost', 'SUCCEEDED connection_lost', '{"status":201}'],
    ['a huge body', huge, 'SUCCEEDED result_too_large', 'SUCCEEDED result_too_large', '{"status":200}'],
    ['a huge result', hugeOnceEncoded, 'SUCCEEDED result_too_large', 'SUCCEEDED result_too_large', '{"status":200}'],
  ])('%s', async (_name, respond, onWrite, onRead, result) => {
    for (const [access, expected] of Object.entries({ write: onWrite, read: onRead })) {
      const { outcome, requests } = await callOnce(respond, { access, cost: { money: 1 } });
      expect([gist(outcome), outcome.result, requests.length]).toEqual([expected, result, 1]);
      expect(outcome.usage).toEqual(outcome.state === 'FAILED' ? {} : { money: 1 });
    }
  });

  test('a write that times out is unknown, its connection is dropped, and the executor shows life meanwhile', async () => {
    const upstream = await serve(() => {});
    let beats = 0;
    const tool = await executor.httpTool(upstream.url, { timeout: '2s' });
    const outcome = await executor.dispatch(tool, {}, { heartbeatMs: 100, onProgress: () => beats++ });
    expect([gist(outcome), outcome.untrusted]).toEqual(['UNKNOWN timeout', false]);
    expect(beats).toBeGreaterThan(2);
    await expect.poll(() => upstream.requests[0].response.destroyed).toBe(true);
  });

  test('a write that never connected has failed', async () => {
    const upstream = await serve();
    // The server speaks no TLS, so the handshake fails before anything is written.
    const outcome = await executor.dispatch(await executor.httpTool(`https://127.0.0.1:${upstream.port}`));
    expect([gist(outcome), outcome.untrusted, upstream.requests]).toEqual(['FAILED not_sent', false, []]);
  });

  test('a call that arrives late is not sent', async () => {
    const upstream = await serve();
    const outcome = await executor.dispatch(
      await executor.httpTool(upstream.url),
      {},
      { startByMs: executor.now() - 1 },
    );
    expect([gist(outcome), upstream.connections]).toEqual(['FAILED not_sent', 0]);
  });

  test('a call whose deadline passes while it connects is not sent', async () => {
    const upstream = await serve();
    const tool = await executor.httpTool(`http://slow.test:${upstream.port}`);
    const release = holdLookups();
    const outcome = executor.dispatch(tool, {}, { startByMs: executor.now() + 300 });
    await sleep(400);
    release();
    expect([gist(await outcome), upstream.requests]).toEqual(['FAILED not_sent', []]);
  });

  test('a call that times out while it connects is never sent afterwards', async () => {
    const upstream = await serve();
    const url = `http://slow.test:${upstream.port}`;
    const release = holdLookups();
    const outcome = await executor.dispatch(await executor.httpTool(url, { path: '/late', timeout: '50ms' }));
    expect(gist(outcome)).toBe('FAILED not_sent');
    release();
    await expect.poll(() => upstream.connections).toBe(1);
    await executor.dispatch(await executor.httpTool(url, { path: '/next' }));
    expect(upstream.requests.map((request) => request.url)).toEqual(['/next']);
  });

  test('a route that this executor does not know is refused', async () => {
    const { route } = await executor.httpTool('http://unused.test');
    expect(gist(await executor.dispatch({ route: { ...route, kind: 'constructor' } }))).toBe('FAILED not_sent');
  });
});

describe('sharing and ending', () => {
  test("an abort ends that tenant's reads at once, and leaves writes to finish", async () => {
    const upstream = await serve(() => {});
    const read = await executor.httpTool(upstream.url, { access: 'read' });
    const write = await executor.httpTool(upstream.url);
    const aborted = executor.dispatch(read, {}, { effectId: 'r' });
    const others = [
      executor.dispatch(write, {}, { effectId: 'w' }),
      executor.dispatch(read, {}, { effectId: 'r', tenant: 'other' }),
    ];
    await expect.poll(() => upstream.requests).toHaveLength(3);
    executor.bus.notify('executor.abort', { tenant: 'acme', effectIds: ['r', 'w', 'overtaken'] });
    expect(gist(await aborted)).toBe('FAILED aborted');
    expect(gist(await executor.dispatch(read, {}, { effectId: 'overtaken' }))).toBe('FAILED aborted');

    for (const { response } of upstream.requests) response.end();
    expect((await Promise.all(others)).map(gist)).toEqual(['SUCCEEDED', 'SUCCEEDED']);
  });

  test("one tenant's hung calls do not hold up another's to the same origin", async () => {
    const upstream = await serve((response, { body }) => body === '{}' && response.end());
    const tool = await executor.httpTool(upstream.url);
    const hung = Array.from({ length: 1100 }, () => executor.dispatch(tool, { hang: true }));
    await expect.poll(() => upstream.requests.length).toBeGreaterThanOrEqual(1024);
    expect(gist(await executor.dispatch(tool, {}, { tenant: 'other' }))).toBe('SUCCEEDED');

    // Stopping tells the calls that were written from those that were still waiting for a connection.
    await executor.restart();
    const gists = (await Promise.all(hung)).map(gist);
    expect(gists.filter((word) => word === 'UNKNOWN connection_lost')).toHaveLength(1024);
    expect(gists.filter((word) => word === 'FAILED not_sent')).toHaveLength(76);
  });

  test('stopping closes a connection that is still being made', async () => {
    const mute = createServer((socket) => socket.resume());
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    const connected = once(mute, 'connection');
    const outcome = executor.dispatch(await executor.httpTool(`https://127.0.0.1:${mute.address().port}`));
    const [socket] = await connected;
    await executor.restart();
    expect(gist(await outcome)).toBe('FAILED not_sent');
    // Left alone, it would last until the connection timed out, after 10 s.
    await expect.poll(() => socket.destroyed, { timeout: 8000 }).toBe(true);
    mute.close();
  });
});

describe('reach', () => {
  test.each(['http', 'mcp'])('a public %s route never connects to a name that leads inside', async (kind) => {
    const upstream = await serve();
    const url = `https://shop.example.test:${upstream.port}`;
    const connector = kind === 'http' ? { kind, baseUrl: url, tools: { a: {} } } : { kind, url };
    const { tools, needs } = await executor.describe(connector, { reach: 'public' });
    const { route } = needs ?? tools[0];

    const outcome = await executor.dispatch({ route });
    expect([gist(outcome), outcome.untrusted, upstream.connections]).toEqual(['FAILED not_sent', false, 0]);
    expect(outcome.error.message).toContain('not public');

    await executor.dispatch({ route: { ...route, reach: 'anywhere' } });
    expect(upstream.connections).toBe(1);
  });

  test('nor to an address that needs no lookup', async () => {
    const upstream = await serve();
    const { route } = await executor.httpTool(`https://127.0.0.1:${upstream.port}`);
    const before = lookups;
    const outcome = await executor.dispatch({ route: { ...route, reach: 'public' } });
    expect([gist(outcome), upstream.connections, lookups]).toEqual(['FAILED not_sent', 0, before]);
  });
});
