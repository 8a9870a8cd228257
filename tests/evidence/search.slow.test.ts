import Big from 'big.js';
import fc from 'fast-check';
import pg from 'pg';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { payloadHashOf } from '#contracts/events';
import { FREQUENT_SUBJECT, variedLedger } from '../../bench/varied-ledger.ts';
import { BLOCK_EVENTS } from '../../services/evidence/blocks.ts';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';
import { commit } from './intake.ts';

const sluice = useSluice({ worker: false });
const DAY_MS = 86_400_000;
const START = Date.parse('2030-01-01T00:00:00Z');

const call = (name, request) => sluice.groundOf('gateway').bus.call(`evidence.${name}`, request, { timeoutMs: 30_000 });
const rowsOf = (table, tenant) => sluice.sql(`select * from evidence.${table} where tenant = $1`, [tenant]);

async function fill(tenant, lines) {
  await commit(sluice.groundOf('gateway').db, tenant, lines);
  const size = lines.length - (lines.length % BLOCK_EVENTS);
  await vi.waitFor(async () => expect(await rowsOf('indexed', tenant)).toMatchObject([{ size }]), { timeout: 30_000 });
}

describe('a ledger of several blocks and a part of one', () => {
  const plan = { firstSeq: 0, count: 3 * BLOCK_EVENTS + 300, startMs: START, spanMs: 3 * DAY_MS };
  const lines = [...variedLedger({ ...plan, longRunId: 'long', shortRunId: 'short' })];
  const events = lines.map((line) => JSON.parse(line));
  beforeAll(() => fill('varied', lines));

  const meanings = {
    person: (event, name) => [event.actor, event.owner, ...(event.approvers ?? [])].includes(name),
    from: ({ time }, from) => time >= from,
    to: ({ time }, to) => time < to,
    verdict: ({ type, state }, verdict) =>
      ({ denied: 'effect.denied', admitted: 'effect.admitted', rejected: 'approval.rejected' })[verdict] === type ||
      state?.toLowerCase() === verdict,
  };
  const matching = (filter) =>
    events.filter((event) =>
      Object.entries(filter).every(([name, value]) => meanings[name]?.(event, value) ?? event[name] === value),
    );

  test('any mix of terms finds what a plain reading finds, in either order and from any position', async () => {
    const seq = fc.integer({ min: 0, max: events.length - 1 });
    const terms = {
      runId: fc.constantFrom('long', 'short', 'run_90'),
      subject: fc.constant(FREQUENT_SUBJECT),
      person: fc.constantFrom('ana', 'ben', 'zoë', 'person-7', 'nul\0'),
      tool: fc.constantFrom('shop.order', 'shop.refund', 'tool.rare_7'),
      rule: fc.constantFrom('shop', 'crm'),
      verdict: fc.constantFrom('admitted', 'denied', 'rejected', 'failed'),
      type: fc.constantFrom('effect.admitted', 'effect.parked'),
      from: seq.map((at) => events[at].time),
      to: seq.map((at) => events[at].time),
    };
    const filters = fc
      .tuple(fc.record(terms), fc.subarray(Object.keys(terms), { minLength: 1, maxLength: 3 }))
      .map(([all, names]) => Object.fromEntries(names.map((name) => [name, all[name]])));
    const page = fc.record({
      start: fc.oneof(fc.constant(0), seq),
      end: fc.option(seq, { nil: undefined, freq: 2 }),
      limit: fc.constantFrom(1, 7, 5000),
      newestFirst: fc.boolean(),
    });
    let found = 0;
    await fc.assert(
      fc.asyncProperty(filters, page, async (filter, { start, end, limit, newestFirst }) => {
        const within = matching(filter).filter(({ seq }) => seq >= start && seq < (end ?? Infinity));
        const expected = (newestFirst ? within.reverse() : within).slice(0, limit);
        const { entries } = await call('events', { tenant: 'varied', filter, start, end, limit, newestFirst });
        expect(entries).toEqual(expected.map(({ seq }) => ({ seq, line: lines[seq] })));
        if (expected.length > 0) found++;
      }),
      { seed: 8, numRuns: 120 },
    );
    expect(found).toBeGreaterThan(30);
  });

  const period = (by) => ({ by, from: new Date(START).toISOString(), to: new Date(START + 5 * DAY_MS).toISOString() });

  test.each(['hour', 'day'])('figures by the %s are exact, and percentiles close', async (by) => {
    const { total, series, tools } = await call('figures', { tenant: 'varied', ...period(by) });
    expect(series.map(({ denied }) => denied)).toEqual(
      series.map(
        ({ start }, at) => matching({ verdict: 'denied', from: start, to: series[at + 1]?.start ?? 'z' }).length,
      ),
    );
    const costs = events.flatMap(({ cost }) => cost ?? []);
    expect(total).toMatchObject({
      admitted: matching({ verdict: 'admitted' }).length,
      failed: matching({ verdict: 'failed' }).length,
      deniedBy: { 3: matching({ control: 3 }).length },
      money: costs.reduce((sum, { money }) => sum.plus(money), Big(0)).toNumber(),
      tokens: costs.reduce((sum, { tokens }) => sum + tokens, 0),
    });
    const asked = matching({ type: 'effect.parked' }).length;
    expect(tools.top).toContainEqual(expect.objectContaining({ name: 'shop.refund', asked }));
    expect(tools.top[0].name).toBe('shop.order');

    for (const [name, ending] of [
      ['latency', /^effect.settled/],
      ['approvalWait', /^approval/],
    ]) {
      const ends = events.filter(({ type }) => ending.test(type));
      const times = ends
        .map(({ seq, time }) => Date.parse(time) - Date.parse(events[seq - 1].time))
        .sort((a, b) => a - b);
      expect(total[name].count).toBe(times.length);
      for (const [field, share] of Object.entries({ medianMs: 0.5, p95Ms: 0.95, p99Ms: 0.99 })) {
        const exact = times[Math.ceil(share * times.length) - 1];
        expect(Math.abs(total[name][field] - exact)).toBeLessThanOrEqual(0.02 * exact + 0.5);
      }
    }
  });

  test('each read is bounded by an index', async () => {
    const sent = vi.spyOn(pg.Client.prototype, 'query');
    const filter = { runId: 'long', tool: 'shop.order' };
    await call('events', { tenant: 'varied', filter, start: 0, limit: 5000, newestFirst: true });
    await call('figures', { tenant: 'varied', ...period('day') });
    const texts = new Set(sent.mock.calls.map(([query]) => query.text));
    sent.mockRestore();

    const plans = [];
    for (const text of [...texts].filter((text) => /from evidence\.(events|postings|tallies)/.test(text))) {
      const nulls = [...new Set(text.match(/\$\d/g))].map(() => 'null');
      const answers = await sluice.platform.server.pool.query(`
        begin; set local role sluice_evidence; set local enable_sort = ${!text.includes('limit $3')};
        prepare planned as ${text}; explain (costs off) execute planned(${nulls}); deallocate planned; rollback`);
      plans.push(...answers[4].rows.map((row) => row['QUERY PLAN']));
    }
    for (const scan of [
      /Backward using events_run_id_seq_idx.*\n.*Index Cond: .*run_id = .*seq >= .*seq < /,
      /postings_pkey.*\n.*Index Cond: .*term = .*block >= .*block < /,
      /events_pkey.*\n.*Index Cond: .*seq = wanted.seq/,
      /events_pkey.*\n.*Index Cond: .*seq >= .*seq < /,
      /tallies_pkey.*\n.*Index Cond: .*grain = .*start_ms >= .*start_ms < /,
    ]) {
      expect(plans.join('\n')).toMatch(scan);
    }
  });

  test('nothing is missed while the indexer is stuck', async () => {
    // A posting that is in the way fails every attempt at the first block.
    await sluice.sql(
      `insert into evidence.postings select 'stuck', term, block, places from evidence.postings where tenant = 'varied' and block = 0`,
    );
    await commit(sluice.groundOf('gateway').db, 'stuck', lines);
    const query = { filter: { person: 'ben', verdict: 'admitted' }, start: 0, limit: 5000, newestFirst: true };
    for (const [name, request] of [
      ['events', query],
      ['figures', period('day')],
    ]) {
      expect(await call(name, { tenant: 'stuck', ...request })).toEqual(
        await call(name, { tenant: 'varied', ...request }),
      );
    }
    expect(await rowsOf('indexed', 'stuck')).toEqual([]);
  });

  test('made-up tool names cannot swell a tally, and the ranking then says that it is approximate', async () => {
    const time = new Date(START).toISOString();
    const denials = Array.from({ length: BLOCK_EVENTS }, (_, seq) =>
      JSON.stringify({ seq, time, type: 'effect.denied', control: 2, tool: seq % 2 ? `made.up${seq}` : '__proto__' }),
    );
    await fill('noisy', denials);
    const { total, tools } = await call('figures', { tenant: 'noisy', ...period('day') });
    expect([total.denied, tools.top[0].denied, tools.approximate]).toEqual([BLOCK_EVENTS, BLOCK_EVENTS / 2, true]);
    expect((await rowsOf('tallies', 'noisy'))[0].tally.length).toBeLessThan(10_000);
  });
});

describe('through the API', () => {
  async function busyTenant() {
    const rules = [
      { id: 'reads', allow: 'shop.order' },
      { id: 'refunds', ask: 'shop.refund' },
    ];
    const tenant = await sluice.tenant({
      rules,
      tools: { order: { method: 'GET', path: '/o', cost: { money: 0.1 } } },
    });
    const [run, ben] = [await tenant.run(), await tenant.person('approver', 'ben')];
    for (const tool of ['shop.order', 'shop.order', 'shop.order', 'shop.email']) await run.call(tool);
    const { id, approvalId } = await ok(run.call('shop.refund', { to: 'kim', amount: 5 }));
    await ok(tenant.vote(ben, approvalId));
    await ok(run.get(`/v1/effects/${id}?wait=20`));
    await vi.waitFor(async () => expect((await tenant.effect(id)).state).toBe('SUCCEEDED'), { timeout: 20_000 });
    return { tenant, run, ben, auditor: await tenant.person('auditor') };
  }

  test('an auditor searches, pages, exports what was found, and has one payload disclosed', async () => {
    const { tenant, run, ben, auditor } = await busyTenant();
    const search = (query) => ok(auditor.get(`/v1/evidence/events?${query}`));
    const types = async (query) => (await search(query)).items.map(({ type }) => type);
    expect(await types('person=ben')).toEqual(['token.issued', 'approval.granted', 'effect.admitted']);
    expect(await types('person=the-owner&tool=shop.refund&order=newest')).toEqual(['effect.admitted', 'effect.parked']);
    expect(await types(`runId=${run.id}&subject=kim&verdict=succeeded`)).toEqual(['effect.settled']);

    const first = await search('rule=reads&order=newest&limit=2');
    const second = await search(`rule=reads&order=newest&limit=2&cursor=${first.nextCursor}`);
    expect([...first.items, ...second.items]).toEqual((await search('rule=reads')).items.reverse());
    expect([second.items.length, second.nextCursor]).toEqual([1, null]);

    const { text } = await auditor.get('/v1/evidence/export?person=the-owner&verdict=denied');
    expect(await tenant.verify(text)).toMatchObject({ sound: true, events: 1 });
    const claimed = await tenant.verify(text.replace('"verdict":"denied"', '"verdict":"admitted"'));
    expect(claimed.sound).toBe(false);

    const [{ seq, payloadHash, subject }] = (await search('tool=shop.refund&verdict=admitted')).items;
    expect(await types(`subjectHash=${subject}`)).toEqual(await types('subject=kim'));
    const path = `/v1/evidence/events/${seq}/proof`;
    expect(await ok(auditor.get(path))).not.toHaveProperty('payload');
    const { payload } = await ok(auditor.get(`${path}?disclose=true`));
    expect([JSON.parse(payload.text).args.amount, payloadHashOf(payload.salt, payload.text)]).toEqual([5, payloadHash]);
    expect((await tenant.events('evidence.exported')).at(-2)).toMatchObject({ filter: { seq }, disclosed: true });
    expect(await ok(auditor.get('/v1/evidence/events/0/proof?disclose=true'))).not.toHaveProperty('payload');
    expect((await ben.get(`${path}?disclose=true`)).status).toBe(403);
  });

  test('the overview is for those who see the whole tenant, and agrees with its usage', async () => {
    const { tenant, ben, auditor } = await busyTenant();
    const { total, series, rules } = await ok(auditor.get('/v1/overview'));
    expect(total).toMatchObject({ runs: 1, admitted: 4, asked: 1, deniedBy: { 4: 1 }, approved: 1, succeeded: 4 });
    expect([total.approvalWait.count, total.latency.count, series.length]).toEqual([1, 4, 24]);
    expect(total.money).toBe(0.3);
    expect((await ok(auditor.get(`/v1/tenants/${tenant.id}/usage`))).total.money).toBe(0.3);
    expect(rules.top[0]).toEqual({ name: 'reads', admitted: 3, denied: 0, asked: 0 });
    for (const other of [ben, tenant.owner]) expect((await other.get('/v1/overview')).status).toBe(403);

    const march = await ok(auditor.get('/v1/overview?by=day&from=2020-03-01T05:00Z&to=2020-04-01'));
    expect([march.from, march.series.length, march.total.admitted]).toEqual(['2020-03-01T00:00:00.000Z', 31, 0]);
    for (const query of [
      'last=401',
      'from=2020-01-01',
      'from=2999-01-01',
      'last=2&from=2020-01-01',
      'to=9999-12-31T23:30Z',
    ]) {
      expect((await auditor.get(`/v1/overview?${query}`)).status, query).toBe(400);
    }
  });

  test("a deleted tenant's figures are erased, and no more are made", async () => {
    const { id, operator } = await sluice.tenant({ unverified: true });
    await sluice.sql(`insert into evidence.tallies values ($1, 'day', 0, '{}')`, [id]);
    await vi.waitFor(async () => expect((await operator.request('DELETE', `/v1/tenants/${id}`)).status).toBe(200), {
      timeout: 20_000,
    });
    expect(await rowsOf('tallies', id)).toEqual([]);

    const { size } = await ok(operator.get('/v1/evidence/checkpoint'));
    const plan = {
      firstSeq: size,
      count: BLOCK_EVENTS,
      startMs: START,
      spanMs: DAY_MS,
      longRunId: 'a',
      shortRunId: 'b',
    };
    await fill(id, [...variedLedger(plan)]);
    expect(await rowsOf('tallies', id)).toEqual([]);
    expect((await ok(operator.get('/v1/evidence/events?tool=shop.close'))).items).toHaveLength(2);
  });
});
