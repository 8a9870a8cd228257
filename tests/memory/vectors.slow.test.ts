// One suite for both vector stores. Qdrant is a stand-in held to its OpenAPI document, unless QDRANT_URL names a server.
import { randomUUID } from 'node:crypto';
import { QdrantClient } from '@qdrant/js-client-rest';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { localModelSettings } from '../../scripts/programs.ts';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';
import { startQdrant } from './qdrant-server.ts';
import { serviceOf, toolsOf } from './recall-support.ts';

const sluice = useSluice({ worker: false });

const TOPICS = [/pet|dog/, /meal|soup/, /trip|train/];

/** Words of one topic point the same way, though they share no letters. `turn` moves every topic to another axis. */
function vectorOf(text, dimensions, turn = 0) {
  const axis = dimensions - 1 - ((TOPICS.findIndex((topic) => topic.test(text)) + 1 + turn) % 4);
  return Array.from({ length: dimensions }, (_, at) => (at === axis ? 3 : 0));
}

const embedding =
  (dimensions, turn) =>
  ({ texts }) => ({ vectors: texts.map((text) => vectorOf(text, dimensions, turn)) });

async function setUp(script = embedding(8), options = {}) {
  const provider = await useProvider(script);
  const file = { models: { embed: provider.model({ local: false }) }, memory: { embedder: 'embed' } };
  const tenant = await sluice.tenant({ ...options, file });
  return { provider, tenant, service: serviceOf(sluice, tenant), ...toolsOf(await tenant.run()) };
}

function hold() {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  return { held, release };
}

/** Gives the way back. */
async function restartWith(settings) {
  const before = Object.fromEntries(Object.keys(settings).map((name) => [name, sluice.backend.env[name]]));
  Object.assign(sluice.backend.env, settings);
  await sluice.restart('memory');
  return () => restartWith(before);
}

const caughtUp = (search) =>
  expect.poll(async () => (await search('anything')).indexing, { interval: 100 }).toBeUndefined();

describe.each(['pgvector', 'qdrant'])('in %s', (store) => {
  const QDRANT_PREFIX = `test-${randomUUID()}`;
  let standIn;
  let client;
  const collections = async () =>
    (await client.getCollections()).collections
      .map(({ name }) => name)
      .filter((name) => name.startsWith(QDRANT_PREFIX));

  beforeAll(async () => {
    if (store === 'pgvector') return;
    standIn = process.env.QDRANT_URL ? undefined : await startQdrant('key');
    const { QDRANT_URL = standIn.url, QDRANT_API_KEY = 'key' } = process.env;
    client = new QdrantClient({ url: QDRANT_URL, headers: { 'api-key': QDRANT_API_KEY }, checkCompatibility: false });
    await restartWith({ QDRANT_URL, QDRANT_API_KEY, QDRANT_PREFIX });
  });
  afterEach(() => expect(standIn?.breaches ?? []).toEqual([]));
  afterAll(async () => {
    if (store === 'pgvector') return;
    await restartWith({ QDRANT_URL: undefined });
    for (const name of await collections()) await client.deleteCollection(name);
    standIn?.close();
  });

  /** Counts a tenant's vectors in the store itself, also after its shelves are gone. */
  async function counterOf({ id }) {
    const shelves = (await sluice.sql('select id from memory.shelves where tenant = $1', [id])).map((row) => row.id);
    return async () => {
      if (store === 'pgvector') return (await sluice.sql('select from memory.vectors where tenant = $1', [id])).length;
      const filters = shelves.map((value) => ({ filter: { must: [{ key: 'shelf', match: { value } }] } }));
      const counts = (await collections()).flatMap((name) => filters.map((filter) => client.count(name, filter)));
      return (await Promise.all(counts)).reduce((sum, { count }) => sum + count, 0);
    };
  }

  test('embedders of 384, 768 and 3,072 dimensions work, and a change embeds again and never mixes', async () => {
    const { provider, tenant, remember, search, texts } = await setUp(embedding(384));
    for (const text of ['dog', 'soup', 'train']) await remember(text);
    expect(await texts('pet')).toEqual(['dog']);

    // The first change keeps the length, so an old vector would be compared, and would give the wrong answer.
    for (const [turn, dimensions] of [384, 768, 3072].entries()) {
      const { held, release } = hold();
      provider.script = async (request) => {
        if (request.texts.includes('dog')) await held;
        return embedding(dimensions, turn + 1)(request);
      };
      await tenant.reapply((file) => Object.assign(file.models.embed, { model: `embedder-${turn}` }));
      expect(await search('pet')).toEqual({ results: [], indexing: true });
      release();
      await caughtUp(search);
      expect([await texts('pet'), await texts('meal')]).toEqual([['dog'], ['soup']]);
      expect(await (await counterOf(tenant))()).toBe(3);
    }
  });

  test('a tenant with 10 far vectors gets 5 of its own, beside one with 5,000 near ones, who finds its needle', async () => {
    const [small, large] = [await setUp(), await sluice.tenant()];
    const crowd = serviceOf(sluice, large);
    for (let batch = 0; batch < 5; batch++) {
      const ids = Array.from({ length: 1000 }, (_, nth) => `m${batch * 1000 + nth}`);
      await crowd.import(ids.map((id) => ({ id, text: 'crowd', thread: id === 'm2500' ? 'lone' : undefined })));
      const items = ids.map((id) => ({ id, vector: vectorOf(id === 'm7' ? 'soup' : 'dog', 8) }));
      await crowd.call('memory.index', { embedder: 'e', done: { owner: 'the-owner', items } });
    }
    const far = ({ texts }) => ({
      vectors: texts.map((text) => (text === 'pet' ? vectorOf(text, 8) : Array(8).fill(1))),
    });
    small.provider.script = far;
    await small.service.import(Array.from({ length: 10 }, () => ({ text: 'own' })));
    await caughtUp(small.search);
    expect(await small.texts('pet', { limit: 5 })).toEqual(Array(5).fill('own'));

    async function ids(query, more) {
      const { outcome } = await crowd.dispatch(
        'search',
        { query, ...more },
        { embedder: 'e', vectors: [vectorOf(query, 8)] },
      );
      return JSON.parse(outcome.result).results.map(({ id }) => id);
    }
    expect(await ids('meal')).toEqual(['m7']);
    expect(await ids('pet', { thread: 'lone' })).toEqual(['m2500']);
  });

  test('with the embedder down, words still work, and vectors catch up', async () => {
    const { held, release } = hold();
    // A batch that fails waits a minute, so the second try at this text is kept waiting instead.
    const { provider, remember, search, texts } = await setUp(async (request) => {
      if (request.index === 0 || request.texts[0] === 'dog') return { status: 400 };
      await held;
      return embedding(8)(request);
    });
    await remember('big dog');
    expect(await search('dog')).toMatchObject({ results: [{ text: 'big dog' }], indexing: true });
    provider.script = embedding(8);
    release();
    await caughtUp(search);
    expect(await texts('pet')).toEqual(['big dog']);
  });

  test('forgetting and erasing remove vectors', async () => {
    const { tenant, service, run, remember, use, texts } = await setUp();
    const id = await remember('dog');
    await remember('soup', { subject: 'eva' });
    await remember('train');
    await toolsOf(run, 'knowledge').remember('train');
    const count = await counterOf(tenant);
    const counts = [await count()];
    await use('forget', { id });
    counts.push(await count());
    expect(await texts('pet')).toEqual([]);
    for (const of of [{ kind: 'subject', subject: 'eva' }, { kind: 'owner', owner: 'the-owner' }, { kind: 'tenant' }]) {
      await service.erase(of);
      counts.push(await count());
    }
    expect(counts).toEqual([4, 3, 2, 1, 0]);
  });

  if (store !== 'qdrant') return;
  test('an outage loses nothing, a stale hit is never returned, and an erasure waits for the store', async () => {
    const { tenant, service, remember, use, search, texts } = await setUp();
    const id = await remember('dog');
    await remember('soup', { subject: 'eva' });
    const count = await counterOf(tenant);
    const closed = await startQdrant();
    closed.close();
    const mend = await restartWith({ QDRANT_URL: closed.url });
    expect(await texts('dog')).toEqual(['dog']);
    await use('forget', { id });
    await expect(service.erase({ kind: 'subject', subject: 'eva' })).rejects.toThrow('Qdrant did not remove');

    await mend();
    expect([await count(), await texts('pet meal')]).toEqual([2, []]);
    await service.erase({ kind: 'subject', subject: 'eva' });
    expect([await count(), (await search('pet')).results]).toEqual([0, []]);
  });
});

test('a remote embedder is not sent private text, which is still found by its words', async () => {
  const { provider, run, service, remember, search } = await setUp(undefined, {
    tools: { email: { path: '/e', private: true } },
  });
  await service.import([{ text: 'secret dog', private: true }, { text: 'soup' }]);
  await caughtUp(search);
  await ok(run.call('shop.email'));
  await remember('secret train');
  expect(await search('secret')).toEqual({ results: [expect.anything(), expect.anything()] });
  const sent = provider.requests.flatMap(({ texts }) => texts).join();
  expect([sent.includes('soup'), sent.includes('secret')]).toEqual([true, false]);
});

test('a local model finds by meaning, and one that cannot load leaves words working', async () => {
  const tenant = await sluice.tenant();
  const { remember, search, texts } = toolsOf(await tenant.run());
  onTestFinished(await restartWith({ ...localModelSettings(), SLUICE_MEMORY_MODEL: '/no/such/model' }));
  for (const text of ['We adopted a puppy', 'The invoice is overdue', 'Flights to Lisbon were cheap'])
    await remember(text);
  expect(await search('puppy')).toMatchObject({ results: [{ text: 'We adopted a puppy' }], indexing: true });

  await restartWith(localModelSettings());
  await expect.poll(async () => (await search('dog')).indexing, { interval: 200, timeout: 80_000 }).toBeUndefined();
  expect([(await texts('new dog'))[0], (await texts('unpaid bill'))[0]]).toEqual([
    'We adopted a puppy',
    'The invoice is overdue',
  ]);
});
