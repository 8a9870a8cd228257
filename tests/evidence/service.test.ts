import fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { canonical, sha256 } from '#contracts/json';
import { NoteVerifier } from '#contracts/proof/note';
import { parseCheckpoint } from '#contracts/proof/statements';
import { createLogger } from '#infra/log';
import { openPlatform } from '#infra/platform';
import { startEvidence } from '../../services/evidence/index.ts';
import { freshBackend } from '../support/backend.ts';
import { commit } from './intake.ts';
import { provesConsistency, referenceTree } from './reference.ts';

const EPOCH = Date.parse('2030-01-01T00:00:00Z');
const TYPES = ['effect.admitted', 'effect.settled', 'effect.denied', 'run.opened', 'effect.admitted'];

let platform, gateway, ground, replicas;

async function startReplica() {
  ground = await platform.groundFor('evidence');
  return startEvidence(ground);
}

beforeAll(async () => {
  // Some tests break a ledger on purpose.
  platform = await openPlatform({ ...(await freshBackend()), log: createLogger('silent') });
  gateway = await platform.groundFor('gateway');
  replicas = [await startReplica(), await startReplica()];
});
afterAll(async () => {
  await Promise.all(replicas.map((replica) => replica.stop()));
  await platform.close();
});

const call = (name, request) => gateway.bus.call(`evidence.${name}`, request, { timeoutMs: 50_000 });
const events = async (tenant, query) =>
  (await call('events', { tenant, filter: {}, start: 0, limit: 5000, ...query })).entries;
const headOf = ({ checkpoint, key }) => parseCheckpoint(new NoteVerifier(key).open(checkpoint, 'It').text);
const signedSize = async (tenant) =>
  (await ground.db.query(tenant, 'select note from evidence.checkpoints'))[0]?.note.split('\n')[1];

function linesOf(count) {
  return Array.from({ length: count }, (_, seq) =>
    canonical({
      seq,
      time: new Date(EPOCH + 2 * Math.floor(seq / 3)).toISOString(),
      type: TYPES[seq % TYPES.length],
      runId: seq % 4 ? `run-${seq % 7}` : undefined,
      subject: seq % 3 ? sha256(`${seq % 2}`) : undefined,
      actor: seq % 100 ? undefined : 'é語😀\u0000\\',
    }),
  );
}

// First, because a plan made while the table is all but empty is the one most likely to be wrong, and it is kept.
test('every read of events is bounded by the index that was meant for it', async () => {
  const sent = vi.spyOn(pg.Client.prototype, 'query');
  await commit(gateway.db, 'plans', linesOf(3));
  await call('checkpoint', { tenant: 'plans' });
  for (const filter of [
    { runId: 'r' },
    { subject: sha256('') },
    { type: 'run.opened' },
    { to: '2031-01-01T00:00:00Z' },
  ]) {
    await events('plans', { filter });
  }
  const reads = sent.mock.calls.map(([query]) => query).filter(({ text }) => text?.includes('from evidence.events'));
  sent.mockRestore();

  const scans = [];
  for (const [text, values] of new Map(reads.map(({ text, values }) => [text, values]))) {
    const isFold = text.includes('string_agg');
    const answers = await platform.server.pool.query(`
      begin; set local role sluice_evidence${isFold ? '_batch' : ''}; set local enable_sort = ${isFold};
      prepare planned as ${text};
      explain (costs off) execute planned(${values.map(() => 'null')});
      deallocate planned; rollback`);
    const plan = answers[4].rows.map((row) => row['QUERY PLAN']).join('\n');
    const [, index, condition] = /Scan (?:using|on) (events_\w+).*\n *Index Cond: (.*)/.exec(plan);
    scans.push([index, ...condition.match(/(?<=\()seq \S+/g)].join(', '));
  }
  expect(scans).toEqual([
    'events_pkey, seq >=, seq <',
    'events_run_id_seq_idx, seq >=, seq <',
    'events_subject_seq_idx, seq >=, seq <',
    'events_type_tenant_seq_idx, seq >=, seq <',
    'events_pkey, seq =',
    'events_pkey, seq >=, seq <',
  ]);
});

describe('checkpoints', () => {
  test('cover all that was committed, whichever tile the ledger ends in', async () => {
    const lines = linesOf(1030);
    const tree = referenceTree(lines);
    let committed = 0;
    for (const size of [1, 2, 3, 255, 256, 257, 511, 513, 1024, 1030]) {
      await commit(gateway.db, 'steps', lines.slice(committed, size));
      committed = size;
      const answer = await call('checkpoint', { tenant: 'steps' });
      expect(headOf(answer)).toEqual({ origin: 'sluice/steps', size, root: tree.root(size) });
      expect(answer.size).toBe(size);
      const proofs = (await events('steps', { end: size, prove: true })).map(({ proof }) => proof);
      expect(proofs).toEqual(lines.slice(0, size).map((_, index) => tree.inclusion(index, size)));
    }
  });

  test('are signed without being asked for', async () => {
    await commit(gateway.db, 'unasked', linesOf(5));
    await expect.poll(() => signedSize('unasked')).toBe('5');
  });

  test('have one key and one root per size, and never go back, while replicas race', async () => {
    const lines = linesOf(1500);
    const tree = referenceTree(lines);
    await commit(gateway.db, 'race', lines.slice(0, 50));
    const keys = new Set();
    let committed = 50;
    const write = async () => {
      for (; committed < lines.length; committed += 50) {
        await commit(gateway.db, 'race', lines.slice(committed, committed + 50));
      }
    };
    const read = async () => {
      for (let size = 0; size < lines.length; ) {
        const atLeast = Math.max(size, committed);
        const answer = await call('checkpoint', { tenant: 'race' });
        size = answer.size;
        expect(size).toBeGreaterThanOrEqual(atLeast);
        expect(headOf(answer).root).toBe(tree.root(size));
        keys.add(answer.key);
      }
    };
    await Promise.all([write(), read(), read(), read()]);
    expect(keys.size).toBe(1);
    const proofs = (await events('race', { end: 1500, prove: true })).map(({ proof }) => proof);
    expect(proofs).toEqual(lines.map((_, index) => tree.inclusion(index)));
  });

  test('carry on under the same key after a restart, and each tenant has its own', async () => {
    const lines = linesOf(300);
    await commit(gateway.db, 'restart', lines.slice(0, 100));
    await commit(gateway.db, 'neighbour', lines);
    const before = await call('checkpoint', { tenant: 'restart' });
    await Promise.all(replicas.map((replica) => replica.stop()));
    await commit(gateway.db, 'restart', lines.slice(100));
    replicas = [await startReplica(), await startReplica()];

    const after = await call('checkpoint', { tenant: 'restart' });
    expect(after.key).toBe(before.key);
    expect(headOf(after).root).toBe(referenceTree(lines).root());
    const publicKey = ({ key }) => key.slice(-44);
    expect(publicKey(await call('checkpoint', { tenant: 'neighbour' }))).not.toBe(publicKey(after));
  });

  test('are refused for ledgers with a gap, which hold up no other', async () => {
    const broken = ['a', 'b', 'c', 'd', 'e'].map((name) => `gap-${name}`);
    for (const tenant of broken) await commit(gateway.db, tenant, linesOf(5).toSpliced(2, 1));
    await commit(gateway.db, 'healthy', linesOf(5));
    await expect.poll(() => signedSize('healthy')).toBe('5');
    await expect(call('checkpoint', { tenant: 'gap-a' })).rejects.toMatchObject({ code: 'internal' });
    expect(await signedSize('gap-a')).toBeUndefined();

    for (const tenant of broken) {
      await commit(gateway.db, tenant, [linesOf(5)[2]]);
      await commit(gateway.db, tenant, linesOf(6).slice(5));
    }
    await expect.poll(() => signedSize('gap-a')).toBe('6');
  });

  test('never extend a stored tree that is not the signed one', async () => {
    const lines = linesOf(4);
    await commit(gateway.db, 'damaged', lines.slice(0, 3));
    await call('checkpoint', { tenant: 'damaged' });
    await ground.db.query('damaged', 'update evidence.checkpoints set peaks = array[peaks[2], peaks[1]]');
    await commit(gateway.db, 'damaged', lines.slice(3));
    await expect(call('checkpoint', { tenant: 'damaged' })).rejects.toMatchObject({ code: 'internal' });
    expect(await signedSize('damaged')).toBe('3');
  });
});

describe('a ledger three tiles high', () => {
  const lines = linesOf(256 * 256 + 300);
  const tree = referenceTree(lines);
  const edges = [1, 2, 255, 256, 257, 4096, 4097, 65_535, 65_536, 65_537, 65_792, lines.length];
  const size = fc.oneof(fc.constantFrom(...edges), fc.integer({ min: 1, max: lines.length }));
  const twoSizes = fc.tuple(size, size).map((pair) => pair.sort((a, b) => a - b));

  beforeAll(async () => {
    for (let at = 0; at < lines.length; at += 20_000) await commit(gateway.db, 'tall', lines.slice(at, at + 20_000));
  });

  test('proves any event in any earlier tree', () =>
    fc.assert(
      fc.asyncProperty(twoSizes, async ([position, end]) => {
        const seq = position - 1;
        expect(await events('tall', { start: seq, end, limit: 1, prove: true })).toEqual([
          { seq, line: lines[seq], proof: tree.inclusion(seq, end) },
        ]);
      }),
      { seed: 6962, numRuns: 80 },
    ));

  test('proves any tree consistent with any later one', () =>
    fc.assert(
      fc.asyncProperty(twoSizes, async ([from, to]) => {
        const { proof } = await call('consistency', { tenant: 'tall', from, to });
        expect(provesConsistency(proof, from, to, tree.root(from), tree.root(to))).toBe(true);
      }),
      { seed: 9162, numRuns: 80 },
    ));

  test('has the reference root', async () => {
    expect(headOf(await call('checkpoint', { tenant: 'tall' })).root).toBe(tree.root());
  });
});

describe('searches', () => {
  const lines = linesOf(400);
  beforeAll(() => commit(gateway.db, 'search', lines));

  test('find what a plain filter finds, for any mix of conditions', () => {
    const time = fc.integer({ min: -5, max: 275 }).map((ms) => new Date(EPOCH + ms).toISOString());
    const filter = fc.record(
      {
        runId: fc.constantFrom('run-1', 'run-2', 'run-none'),
        subject: fc.constantFrom(sha256('0'), sha256('1')),
        type: fc.constantFrom(...TYPES, '', '\u0000', '{"\\,}'),
        from: time,
        to: time,
      },
      { requiredKeys: [] },
    );
    const query = fc.record(
      { filter, start: fc.nat(410), end: fc.nat(410), limit: fc.integer({ min: 1, max: 60 }) },
      { requiredKeys: ['filter', 'limit'] },
    );
    return fc.assert(
      fc.asyncProperty(query, async ({ filter: { from, to, ...equal }, start = 0, end = Infinity, limit }) => {
        const expected = lines
          .map((line) => ({ ...JSON.parse(line), line }))
          .filter((event) => Object.entries(equal).every(([key, value]) => event[key] === value))
          .filter(({ seq, time }) => seq >= start && seq < end && !(time < from) && !(time >= to))
          .map(({ seq, line }) => ({ seq, line }));
        const asked = { filter: { from, to, ...equal }, start, end: end === Infinity ? undefined : end, limit };
        expect(await events('search', asked)).toEqual(expected.slice(0, limit));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('read a time in any zone, and finer than a millisecond', async () => {
    const filter = { from: '2030-01-01T01:00:00.000001+01:00', to: '2029-12-31T23:00:00.002001-01:00' };
    expect((await events('search', { filter })).map(({ seq }) => seq)).toEqual([3, 4, 5]);
  });

  test("see nothing of another tenant's", async () => {
    for (const filter of [{}, { runId: 'run-1' }, { type: 'run.opened' }, { from: '2030-01-01T00:00:00Z' }]) {
      expect(await events('nobody', { filter })).toEqual([]);
    }
  });

  test.each([
    ['consistency', { from: 9, to: 8 }, 'from must be at most 8'],
    ['consistency', { from: 1, to: 401 }, 'to must be at most 400'],
    ['events', { filter: {}, start: 0, limit: 1, prove: true }, 'end is required'],
    ['events', { filter: {}, start: 0, limit: 1, prove: true, end: 401 }, 'end must be at most 400'],
    ['events', { filter: { to: '2016-12-31T23:59:60Z' }, start: 0, limit: 1 }, 'to must be a time'],
  ])('refuse %s of %j', async (name, request, message) => {
    await expect(call(name, { tenant: 'search', ...request })).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining(message),
    });
  });
});

test('an attestation is signed by the ledger, and is no checkpoint', async () => {
  await commit(gateway.db, 'attest', linesOf(1));
  const digest = '1'.repeat(64);
  const { attestation } = await call('attest', { tenant: 'attest', digest });
  const { key } = await call('checkpoint', { tenant: 'attest' });
  const { text } = new NoteVerifier(key).open(attestation, 'It');
  expect(text).toBe(`sluice:v1:evidence-attestation\nsluice/attest\n${digest}\n`);
  expect(parseCheckpoint(text)).toBeUndefined();
});

test.each([
  ['checkpoint', {}],
  ['consistency', { from: 1, to: 1 }],
  ['attest', { digest: sha256('') }],
])('a tenant with no events has no %s, and is given no key', async (name, request) => {
  await expect(call(name, { tenant: 'nobody', ...request })).rejects.toMatchObject({ code: 'not_found' });
  expect(await ground.db.query('nobody', 'select from evidence.signing_keys')).toEqual([]);
});

test('no service can change an event, and the gateway cannot reach the tree or its key', async () => {
  const denied = (db, statement) => expect(db.query('steps', statement)).rejects.toThrow('permission denied');
  for (const db of [gateway.db, ground.db]) {
    await denied(db, `update evidence.events set line = ''`);
    await denied(db, 'delete from evidence.events');
  }
  for (const table of ['signing_keys', 'checkpoints', 'tiles', 'folded']) {
    await denied(gateway.db, `select from evidence.${table}`);
  }
});
