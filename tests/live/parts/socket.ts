import { request } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { socketLimits } from '#contracts/socket';
import { Live } from '../../../clients/sdk/index.ts';
import { ok } from '../../support/api.ts';
import { eventually, socketOf, streamOf } from '../support.ts';

export function socketTests(sluice) {
  const asking = [
    { id: 'reads', allow: 'shop.order' },
    { id: 'refunds', ask: 'shop.refund' },
  ];
  const rpc = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
  const proposal = (key, args = {}, tool = 'shop.refund') => ({ body: { tool, args }, idempotencyKey: key });
  const tokenOf = async (tenant, subject, more) =>
    (await ok(tenant.operator.post('/v1/tokens', { subject, roles: ['member'], ...more }))).token;

  function liveOf(options) {
    const statuses = [];
    const live = new Live({ WebSocket, backoffMs: 10, onStatus: (status) => statuses.push(status), ...options });
    onTestFinished(() => live.close());
    return { live, statuses };
  }

  describe('calls', () => {
    test('are the operations of REST, with its keys, its problems and the tenant of the operator', async () => {
      const tenant = await sluice.tenant();
      const run = await tenant.run();
      const agent = await socketOf(sluice, undefined, { headers: { authorization: `Bearer ${run.token}` } });
      const { result } = await agent.call('proposeEffect', proposal('k', { amount: 1 }));
      expect(result).toEqual((await run.call('shop.refund', { amount: 1 }, 'k')).body);
      expect(tenant.upstream.calls).toHaveLength(1);

      const { error } = await agent.call('proposeEffect', proposal('k', { amount: 2 }));
      expect(error).toMatchObject({ code: 422, data: (await run.call('shop.refund', { amount: 2 }, 'k')).body });
      expect((await agent.call('proposeEffect', proposal())).error.code).toBe(-32602);
      expect((await agent.call('listSecrets')).error.data.code).toBe('forbidden');

      const operator = await socketOf(sluice, sluice.operatorToken);
      const params = { runId: run.id };
      expect((await operator.call('getRun', { params })).error.message).toContain('must name the tenant');
      expect((await operator.call('getRun', { params, tenant: tenant.id })).result.id).toBe(run.id);
      await operator.call('authenticate', { token: sluice.operatorToken, tenant: tenant.id });
      expect((await operator.call('getRun', { params })).result.id).toBe(run.id);
    });

    test('follow JSON-RPC 2.0, and one bad call in a batch fails alone', async () => {
      const tenant = await sluice.tenant();
      const agent = await socketOf(sluice, (await tenant.run()).token);
      for (const [text, id, code] of [
        ['{"jsonrpc":"2.0",', null, -32700],
        ['', null, -32700],
        ['[]', null, -32600],
        ['7', null, -32600],
        ['{"jsonrpc":"1.0","id":1,"method":"ping"}', 1, -32600],
        ['{"jsonrpc":"2.0","id":{},"method":"ping"}', null, -32600],
        ['{"jsonrpc":"2.0","id":12345678901234567890,"method":"ping"}', null, -32600],
        ['{"jsonrpc":"2.0","id":"a","method":"ping","method":"listRuns"}', 'a', -32600],
        [JSON.stringify(rpc(2, 'constructor')), 2, -32601],
        [JSON.stringify(rpc(3, 'exportEvidence')), 3, -32601],
        [JSON.stringify(rpc(4, 'listRuns', [])), 4, -32602],
        [JSON.stringify(rpc(5, 'listRuns', { limit: 1 })), 5, -32602],
        [JSON.stringify(rpc(6, 'getRun', { body: 'x'.repeat(1_100_000) })), 6, 413],
        [JSON.stringify(Array(socketLimits.batchCalls + 1).fill(rpc(7, 'ping'))), null, -32600],
        ['['.repeat(1_000_000), null, -32600],
        [`{"id":8,"params":${'['.repeat(100_000)}`, 8, -32602],
      ]) {
        expect(await agent.say(text), text.slice(0, 70)).toMatchObject({ id, error: { code } });
      }

      const rounded = JSON.stringify(rpc(1, 'proposeEffect', proposal('a', { n: 1 }))).replace(
        '"n":1',
        '"n":9007199254740993',
      );
      const others = [rpc(2, 'proposeEffect', proposal('b')), rpc(undefined, 'proposeEffect', proposal('c')), 3];
      expect(await agent.say(`[${rounded},${JSON.stringify(others).slice(1)}`)).toMatchObject([
        {
          id: 1,
          error: { code: -32602, message: expect.stringContaining('params.body.args.n is a number that would be') },
        },
        { id: 2, result: { state: 'SUCCEEDED' } },
        { id: null, error: { code: -32600 } },
      ]);
      expect(tenant.upstream.calls).toHaveLength(2);
      agent.socket.send(JSON.stringify([rpc(undefined, 'nothing')]));
      expect(await agent.say(JSON.stringify(rpc(9, 'ping')))).toEqual({ jsonrpc: '2.0', id: 9, result: {} });
      agent.socket.send(Buffer.from('{}'));
      expect((await agent.closed).code).toBe(1003);
    });

    test('are bounded on each socket, but a full one can still cancel', async () => {
      const tenant = await sluice.tenant({ rules: asking });
      const run = await tenant.run();
      const { id } = await ok(run.call('shop.refund'));
      const owner = await socketOf(sluice, tenant.owner.token);
      const followed = await Promise.all(
        Array.from({ length: socketLimits.subscriptions + 1 }, () => owner.call('followChanges')),
      );
      expect(followed.filter(({ error }) => error)).toMatchObject([{ error: { code: 429 } }]);

      const wait = () => owner.call('getEffect', { params: { id }, query: { wait: 30 } });
      const waits = Array.from({ length: socketLimits.callsInFlight }, wait);
      expect((await wait()).error.data).toMatchObject({ code: 'overloaded', retryAfterSeconds: 1 });
      expect((await owner.call('cancelRun', { params: { runId: run.id } })).result.state).toBe('CANCELLED');
      expect(new Set((await Promise.all(waits)).map(({ result }) => result.state))).toEqual(new Set(['DENIED']));
    });

    test('are not taken from a reader who has fallen behind, until it catches up', async () => {
      const tenant = await sluice.tenant();
      const run = await tenant.run({ request: 'x'.repeat(900_000) });
      const agent = await socketOf(sluice, run.token);
      const sentOn = vi.spyOn(WebSocket.prototype, 'pause');
      onTestFinished(() => sentOn.mockRestore());
      agent.socket._socket.pause();
      const reads = Array.from({ length: 30 }, () => agent.call('getRun', { params: { runId: run.id } }));
      await eventually(() => sentOn.mock.calls.length > 0);
      const held = agent.call('proposeEffect', proposal('held'));
      await ok(run.call('shop.order'));
      expect(tenant.upstream.calls).toHaveLength(1);
      agent.socket._socket.resume();
      await Promise.all(reads);
      expect((await held).result.state).toBe('SUCCEEDED');
    });
  });

  describe('the door', () => {
    test('turns away other sites, bad tokens and strangers who say too much', async () => {
      await expect(socketOf(sluice, undefined, { origin: 'https://elsewhere.example' })).rejects.toThrow('403');
      await expect(socketOf(sluice, undefined, { headers: { authorization: 'Bearer no' } })).rejects.toThrow('401');
      for (const [method, params] of [['listRuns'], ['authenticate', { token: 'no' }]]) {
        const stranger = await socketOf(sluice, undefined, { origin: sluice.url });
        expect((await stranger.call(method, params)).error.code).toBe(401);
        expect((await stranger.closed).code).toBe(4401);
      }
      const loud = await socketOf(sluice);
      loud.socket.send(' '.repeat(socketLimits.strangerBytes), { fin: false });
      expect((await loud.closed).code).toBe(1006);
    });

    test('serves a request that offers some other upgrade as plain HTTP', async () => {
      const tenant = await sluice.tenant();
      const headers = {
        connection: 'Upgrade, HTTP2-Settings',
        upgrade: 'h2c',
        authorization: `Bearer ${tenant.owner.token}`,
        'content-type': 'application/json',
      };
      const body = { request: 'é'.repeat(200_000) };
      const response = await new Promise((resolve) =>
        request(`${sluice.url}/v1/agent-runs`, { method: 'POST', headers }, resolve).end(JSON.stringify(body)),
      );
      expect(JSON.parse(await textOf(response))).toMatchObject(body);
    });

    test('closes when the token expires, unless it was renewed, and subscriptions carry on under the new one', async () => {
      const tenant = await sluice.tenant();
      const token = await tokenOf(tenant, 'ann', { expiresIn: '2s' });
      const [lapsing, renewed] = await Promise.all([socketOf(sluice, token), socketOf(sluice, token)]);
      await renewed.call('followChanges');
      expect((await renewed.call('authenticate', { token: tenant.owner.token })).error.code).toBe(403);
      await renewed.call('authenticate', { token: await tokenOf(tenant, 'ann', { roles: ['auditor'] }) });
      expect(await lapsing.closed).toEqual({ code: 4401, reason: 'The token has expired.' });
      const run = await tenant.run();
      await eventually(() => renewed.changes().some(({ id }) => id === run.id));
      expect(renewed.notices('event').filter(({ data }) => data.type === 'reset')).toHaveLength(1);
    });

    test('tells a revoked token nothing more, on any gateway', async () => {
      const tenant = await sluice.tenant();
      const run = await tenant.run();
      const { token } = await tenant.person('auditor', 'ann');
      const second = await sluice.secondGateway();
      const [feed, follower, idle] = await Promise.all([1, 2, 3].map(() => socketOf(second, token)));
      const stream = await streamOf(second, token, '/v1/changes');
      await feed.call('followChanges');
      await follower.call('followRun', { params: { runId: run.id } });

      await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'ann' }));
      const { id } = await ok(run.call('shop.order'));
      expect((await idle.call('listRuns')).error.code).toBe(401);
      await stream.ended;
      for (const { closed, texts, notices } of [feed, follower, idle]) {
        expect(await closed).toEqual({ code: 4401, reason: 'The token has been revoked.' });
        expect(notices('ended')).toEqual([]);
        expect(texts.join()).not.toContain(id);
      }
      expect(JSON.stringify(stream.events)).not.toContain(id);
    });

    test('says that it is draining, and answers what it has taken', async () => {
      const tenant = await sluice.tenant();
      const release = tenant.upstream.hold();
      const second = await sluice.secondGateway();
      const agent = await socketOf(second, (await tenant.run()).token);
      const slow = agent.call('proposeEffect', proposal('slow'));
      await eventually(() => tenant.upstream.calls.length > 0);
      const stopped = second.stop();
      await eventually(() => agent.notices('draining').length > 0);
      expect((await agent.call('listEffects')).error.data).toMatchObject({ status: 503, retryAfterSeconds: 1 });
      release();
      expect((await slow).result.state).toBe('SUCCEEDED');
      expect((await agent.closed).code).toBe(1012);
      await stopped;
    });
  });

  describe('subscriptions', () => {
    test("give a run's events as its SSE stream does, and then end", async () => {
      const tenant = await sluice.tenant();
      const run = await tenant.run();
      const owner = await socketOf(sluice, tenant.owner.token);
      const params = { runId: run.id };
      const [{ result }, { result: dropped }] = await owner.say(
        JSON.stringify([1, 2].map((id) => rpc(id, 'followRun', { params }))),
      );
      await owner.call('unsubscribe', dropped);
      await ok(run.call('shop.order'));
      await ok(run.cancel());
      expect(await eventually(() => owner.notices('ended')[0])).toEqual(result);

      const stream = await streamOf(sluice, tenant.owner.token, `${run.path}/events`);
      await stream.ended;
      const of = ({ subscription }) => owner.notices('event').filter((event) => event.subscription === subscription);
      expect(of(result)).toEqual(stream.events.map(({ id, data }) => ({ ...result, cursor: Number(id), data })));
      expect(of(dropped).length).toBeLessThan(2);
    });

    test('tell of changes on any gateway, and resume from Last-Event-ID', async () => {
      const tenant = await sluice.tenant({ rules: asking });
      const approver = await tenant.person('approver');
      const second = await sluice.secondGateway();
      const stream = await streamOf(second, approver.token, '/v1/changes');
      await eventually(() => stream.events[0]?.event === 'reset');
      const run = await tenant.run();
      const { id, approvalId } = await ok(run.call('shop.refund'));
      const approval = { kind: 'approval', id: approvalId, runId: run.id };
      await eventually(() => stream.changes().some(({ kind }) => kind === 'approval'));
      expect(stream.changes()).toContainEqual({ ...approval, state: 'PENDING' });
      stream.stop();

      await ok(tenant.vote(approver, approvalId));
      const resumed = await streamOf(sluice, approver.token, '/v1/changes', {
        'last-event-id': stream.events.at(-1).id,
      });
      await eventually(() => resumed.changes().length > 0);
      expect(resumed.changes()).toEqual([
        { kind: 'run', id: run.id, state: 'RUNNING' },
        { kind: 'effect', id, runId: run.id, tool: 'shop.refund', state: 'SUCCEEDED' },
        { ...approval, state: 'APPROVED' },
      ]);
      const ahead = await streamOf(sluice, approver.token, '/v1/changes?after=999999');
      await eventually(() => ahead.events[0]?.event === 'reset');
    });

    test('read the ledger once for all viewers, and not at all for none', async () => {
      const tenant = await sluice.tenant();
      const calls = vi.spyOn(sluice.groundOf('gateway').bus, 'call');
      onTestFinished(() => calls.mockRestore());
      const reads = () =>
        calls.mock.calls.filter(([name, asked]) => name === 'evidence.events' && asked.tenant === tenant.id);
      const owner = await socketOf(sluice, tenant.owner.token);
      const opened = await Promise.all(Array.from({ length: 50 }, () => owner.call('followChanges')));
      await tenant.run();
      await eventually(() => owner.changes().length === 50);
      expect(reads()).toHaveLength(1);

      await Promise.all(opened.map(({ result }) => owner.call('unsubscribe', result)));
      await ok((await tenant.run()).call('shop.order'));
      expect(reads()).toHaveLength(1);
    });
  });

  describe('the client', () => {
    test('misses nothing and repeats nothing when its gateway is replaced', async () => {
      const tenant = await sluice.tenant();
      const run = await tenant.run();
      const first = await sluice.secondGateway();
      const { live, statuses } = liveOf({ url: first.url, token: tenant.owner.token });
      const seen = { events: [], changes: [], resets: 0, ended: false };
      live.changes({ onReset: () => seen.resets++, onChanges: (changes) => seen.changes.push(...changes) });
      live.followRun(run.id, {
        onEvent: (event) => seen.events.push(event),
        onEnd: () => Object.assign(seen, { ended: true }),
      });
      await eventually(() => seen.resets > 0 && seen.events.length > 0);

      await first.stop();
      const { id } = await ok(run.call('shop.order'));
      await sluice.secondGateway({ port: Number(new URL(first.url).port) });
      await eventually(() => statuses.at(-1) === 'live');
      await live.call('cancelRun', { params: { runId: run.id } });
      await eventually(() => seen.ended && seen.changes.some((change) => change.id === id));
      expect(seen.events).toEqual((await tenant.events()).filter(({ runId }) => runId === run.id));
      expect(seen.resets).toBe(1);
      expect([...new Set(statuses)]).toEqual(['connecting', 'live', 'reconnecting']);
    });

    test('renews its token on the same socket, reports a refusal, and gives up once it is revoked', async () => {
      const tenant = await sluice.tenant();
      const tokens = [await tokenOf(tenant, 'ann'), await tokenOf(tenant, 'ann', { expiresIn: '3s' })];
      const { live, statuses } = liveOf({
        url: sluice.url,
        token: () => (tokens.length > 1 ? tokens.pop() : tokens[0]),
      });
      const refused = await new Promise((onError) => live.followRun('run_none', { onEvent() {}, onError }));
      expect(refused.code).toBe('not_found');
      live.changes({ onReset() {}, onChanges() {} });
      await new Promise((resolve) => setTimeout(resolve, 3100));
      expect(statuses).toEqual(['connecting', 'live']);
      await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'ann' }));
      await eventually(() => statuses.at(-1) === 'closed');
      await expect(live.call('listRuns')).rejects.toMatchObject({ code: 'unauthenticated' });
    });
  });
}
