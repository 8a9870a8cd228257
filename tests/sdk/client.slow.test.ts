import { getEventListeners } from 'node:events';
import { describe, expect, test } from 'vitest';
import { approvedSetHashOf, payloadHashOf } from '#contracts/events';
import * as server from '#contracts/json';
import { Problem } from '#contracts/problems';
import { toolAlias } from '#contracts/tool-alias';
import { sha256 as portableSha256 } from '../../clients/sdk/hashes.ts';
import { approvedSetHash, canonical, canonicalHash, ExactNumber, Sluice } from '../../clients/sdk/index.ts';
import { useSluice } from '../support/sluice.ts';
import { drive } from './driver.ts';
import { startProxy } from './proxy.ts';
import { covenant, playScenarios, vectors } from './scenarios.ts';

const sluice = useSluice();

describe('scenarios', () => playScenarios(sluice, drive));

describe('vectors', () => {
  test.each(vectors.canonical)('$name', ({ json, text, sha256 }) => {
    const value = JSON.parse(json);
    expect([canonical(value), canonicalHash(value)]).toEqual([text, sha256]);
    expect([server.canonical(value), server.digestOf(value)]).toEqual([text, sha256]);
  });

  test.each(vectors.approvals)('the approved set: $name', ({ json, sha256 }) => {
    const { runId, calls } = JSON.parse(json);
    const bound = calls.map(({ salt, args, origins, told, ...call }) => {
      const payload = `{"args":${server.canonical(args)},"origins":${JSON.stringify(origins)}${told ? `,"told":${server.canonical(told)}` : ''}}`;
      return { runId, ...call, payloadHash: payloadHashOf(salt, payload) };
    });
    expect([approvedSetHash({ runId, calls }), approvedSetHashOf(bound)]).toEqual([sha256, sha256]);
  });

  test('aliases are valid and distinct', () => {
    const aliases = Object.keys(vectors.aliases).map((name) => toolAlias(name, portableSha256));
    expect([...new Set(aliases)]).toEqual(Object.values(vectors.aliases));
    for (const alias of aliases) expect(alias).toMatch(/^[\w-]{1,64}$/);
  });
});

async function opened(options) {
  const [tenant, proxy] = await Promise.all([sluice.tenant(covenant), startProxy(sluice)]);
  const owner = new Sluice({ url: proxy.url, token: tenant.owner.token, backoffMs: 1, ...options });
  const run = await owner.openRun({ request: 'Do the job.' });
  proxy.requests.length = 0;
  return { tenant, proxy, owner, run, agent: run.agent };
}

test('an abort ends a request, a backoff, a wait or a stream, and gives the key of a write in doubt', async () => {
  const { proxy, run, agent } = await opened();
  async function abortedAfter(requests, faults, start) {
    Object.assign(proxy, { faults, requests: [] });
    const controller = new AbortController();
    const ended = start({ key: 'k', signal: controller.signal }).catch((error) => error);
    await expect.poll(() => proxy.requests.length).toBe(requests);
    controller.abort('Enough.');
    return ended;
  }
  const inDoubt = { name: 'Unanswered', idempotencyKey: 'k', cause: 'Enough.' };
  const perform = (options) => agent.perform('shop.refund', { amount: 500 }, options);

  expect(await abortedAfter(1, ['hang'], perform)).toMatchObject(inDoubt);
  expect(await abortedAfter(1, [{ status: 503, retryAfter: 59 }], perform)).toMatchObject(inDoubt);
  expect(await abortedAfter(2, [], perform)).toMatchObject(inDoubt);
  expect(await abortedAfter(1, ['hang'], run.refresh)).toBe('Enough.');
  const follow = async (options) => {
    for await (const _ of run.events(options));
  };
  expect(await abortedAfter(2, [], follow)).toBe('Enough.');
  expect(await perform({ signal: AbortSignal.abort('Never sent.') }).catch((error) => error)).toBe('Never sent.');
});

test('a signal that outlives many calls keeps no listeners', async () => {
  const { proxy, run, agent } = await opened();
  const { signal } = new AbortController();
  proxy.faults.push('lose reply');
  await agent.perform('shop.order', {}, { signal });
  for await (const _ of run.events({ signal })) break;
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('what could not be sent faithfully is refused unsent', async () => {
  const { proxy, owner, agent } = await opened();
  const loop = {};
  loop.self = loop;
  for (const bad of [[undefined], new Array(1), 1n, new Date(), new Map(), () => {}, new ExactNumber('1'), loop]) {
    await expect(agent.perform('shop.refund', { bad })).rejects.toThrow(/^args\.bad/);
  }
  await expect(agent.perform('shop.refund', {}, { key: 'clé' })).rejects.toThrow('printable ASCII');
  await expect(owner.call('exportEvidence')).rejects.toThrow('Use send');
  await expect(owner.run('..')).rejects.toThrow('params.runId');
  await expect(owner.with({ token: 'two\nlines' }).call('listRuns')).rejects.toThrow('The token');
  await expect(owner.with({ url: 'localhost:7420' }).call('listRuns')).rejects.toThrow('http://');
  expect(proxy.requests).toEqual([]);
});

test('each try sends the call as it was made, with the newest token', async () => {
  const { tenant, proxy, run } = await opened();
  const args = { amount: 5, absent: undefined };
  const tokens = [run.token, (await run.renew()).token];
  const token = () => {
    args.amount += 1;
    return `${tokens.shift()}\n`;
  };
  proxy.faults.push('lose request');
  await run.agent.with({ token }).perform('shop.refund', args);
  expect([tokens, tenant.upstream.calls.map(({ raw }) => raw)]).toEqual([[], ['{"amount":5}']]);
});

test('an exact number cannot be rounded by accident, and a refusal is a Problem', async () => {
  const { tenant, agent } = await opened();
  tenant.upstream.answer = () => ({ raw: `{"id":9007199254740993,"text":"${'\\"'.repeat(500_000)}"}` });
  const { id, text } = (await agent.perform('shop.order')).result.body;
  expect([BigInt(id.text), `${id}`, text.length]).toEqual([9007199254740993n, '9007199254740993', 500_000]);
  expect(() => id + 1).toThrow('would be rounded');
  await expect(agent.perform('shop.none')).rejects.toBeInstanceOf(Problem);
});
