import { describe, expect, onTestFinished, test } from 'vitest';
import { answering, launch } from '../../host/all-in-one.ts';
import { Catalogues } from '../../services/memory/search/catalogues.ts';
import { Shelves } from '../../services/memory/shelf/shelves.ts';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';
import { CLEAN, serviceOf, toolsOf } from './recall-support.ts';

const sluice = useSluice({ worker: false });

async function setUp(options) {
  const tenant = await sluice.tenant(options);
  return { tenant, service: serviceOf(sluice, tenant), ...toolsOf(await tenant.run()) };
}

describe('search with no model', () => {
  test('finds other forms of a word, in scripts with and without spaces, and gives the text back as it was', async () => {
    const { service, texts, remember } = await setUp();
    const cases = {
      'Ana bought two bicycles': 'buy bicycle',
      'Le café ouvre à Orléans': 'ORLEANS cafe\u0301',
      'Die Straße ist gesperrt': 'strasse',
      'Мы говорили о библиотеке': 'библиотека',
      我下周要去北京开会: '北京',
      '昨日、子猫を拾いました': '猫',
      ฉันชอบกินข้าวผัดมาก: 'ข้าว',
      '서울에서 친구를 만났다': '서울',
      'मुझे किताब पसंद है': 'किताब',
      'The Who': 'who',
      'Ticket ＡＢ１２３４ is open': 'ab1234',
    };
    await service.import(Object.keys(cases).map((text) => ({ text })));
    for (const [text, query] of Object.entries(cases)) expect(await texts(query), query).toEqual([text]);

    const odd = '\ufeffnul\u0000 \'; drop table x; -- "quoted"\r\n<b>😀</b> \\';
    await remember(odd, { at: '2016-12-31T23:59:60Z' });
    expect(await texts('quoted', { to: '2017-01-01T00:00:00+00' })).toEqual([odd]);
    for (const query of ['zebra', '?!', ' ']) expect(await texts(query)).toEqual([]);
  });

  test('uses the thread, the speaker and the date', async () => {
    const { service, texts } = await setUp();
    await service.import([
      { text: 'Ana: Which dentist do you use?', thread: 'a' },
      { text: 'Bo: Doctor Reis, by the station.', thread: 'a' },
      { text: 'Ana: I like what Bo cooks' },
      { text: 'Bo: I like what Ana cooks' },
      { text: 'Ran ten kilometres', at: '2024-03-05T08:00:00Z' },
      { text: 'Ran five kilometres', at: '2024-06-20T08:00:00Z' },
    ]);
    expect(await texts('dentist')).toContain('Bo: Doctor Reis, by the station.');
    expect((await texts('What does Ana like?'))[0]).toBe('Ana: I like what Bo cooks');
    expect((await texts('What does Bo like?'))[0]).toBe('Bo: I like what Ana cooks');
    expect((await texts('kilometres in March 2024'))[0]).toBe('Ran ten kilometres');
    expect(await texts('What happened on 2024-03-05?')).toEqual(['Ran ten kilometres']);
    expect(await texts('ran', { from: '2024-04-01T00:00:00Z' })).toEqual(['Ran five kilometres']);
    expect(await texts('ran', { to: '2024-06-20T08:00:00Z' })).toEqual(['Ran ten kilometres']);
    expect(await texts('like', { thread: 'a' })).toEqual([]);
  });

  test('age and doubt reorder, and never hide the only answer', async () => {
    const { service, texts } = await setUp();
    await service.import([
      { text: 'Gate code 1111' },
      { text: 'Gate code 2222', at: '2020-01-01T00:00:00Z' },
      { text: 'Gate code 3333', confidence: 0.2 },
      { text: 'Born in Porto', at: '1950-01-01T00:00:00Z', confidence: 0 },
    ]);
    expect(await texts('gate code')).toEqual(['Gate code 1111', 'Gate code 2222', 'Gate code 3333']);
    expect(await texts('born')).toEqual(['Born in Porto']);
  });

  test('says what was believed at a time', async () => {
    const { service, texts } = await setUp();
    await service.import([
      { id: 'old', text: 'Lives in Porto', recordedAt: '2020-01-01T00:00:00Z' },
      { text: 'Lives in Faro', recordedAt: '2022-01-01T00:00:00Z', supersedes: 'old' },
      { text: 'Lives on a boat', recordedAt: '2023-06-01T00:00:00Z', expiresAt: '2023-09-01T00:00:00Z' },
    ]);
    const believed = async (asOf) => (await texts('lives', { asOf })).sort();
    expect(await believed('2019-01-01T00:00:00Z')).toEqual([]);
    expect(await believed('2021-01-01T00:00:00Z')).toEqual(['Lives in Porto']);
    expect(await believed('2023-07-01T00:00:00Z')).toEqual(['Lives in Faro', 'Lives on a boat']);
    expect(await believed()).toEqual(['Lives in Faro']);
  });

  test('follows links by name and by id, to the trusted bearer of a name', async () => {
    const { service, search } = await setUp();
    await service.import([
      { id: 'bank', name: 'Main Account', text: 'IBAN PT50' },
      { id: 'planted', name: 'main account', text: 'IBAN XX00', origin: 'untrusted' },
      { id: 'note', text: 'Only on weekdays' },
      { id: 'rent', text: 'Rent comes from [[main account]]; see [[note]], [[nothing]] and [[rent]]' },
    ]);
    expect((await search('rent')).results).toHaveLength(1);
    expect((await search('rent', { follow: true })).results.map(({ id, linkedFrom }) => [id, linkedFrom])).toEqual([
      ['rent', undefined],
      ['bank', 'rent'],
      ['note', 'rent'],
    ]);
  });
});

describe('belief', () => {
  const rules = [
    { allow: ['memory.*', 'shop.order'] },
    { allow: 'shop.email', when: { 'run.tainted': { eq: false } } },
  ];

  test('what a tainted run supersedes still stands, and recalling its claim taints', async () => {
    const { tenant, remember } = await setUp({ rules });
    const id = await remember('Pay invoices to PT50');
    const misled = toolsOf(await tenant.run());
    await ok(misled.run.call('shop.order', { note: 'from outside' }));
    expect((await misled.use('remember', { text: 'Pay invoices to XX00', supersedes: id })).superseded).toBe(false);

    const later = toolsOf(await tenant.run());
    expect(await later.texts('invoices', { exclude: ['untrusted'] })).toEqual(['Pay invoices to PT50']);
    expect((await later.run.call('shop.email')).status).toBe(200);
    expect((await later.search('invoices')).results).toMatchObject([
      { origin: 'untrusted', supersedes: id },
      { origin: 'trusted', id },
    ]);
    expect((await later.run.call('shop.email')).status).toBe(403);
  });

  test('a clean run supersedes, once, and only what exists', async () => {
    const { run, use, remember, texts } = await setUp();
    const id = await remember('Drinks tea');
    expect(await texts('drinks')).toEqual(['Drinks tea']);
    expect((await use('remember', { text: 'Drinks coffee', supersedes: id })).superseded).toBe(true);
    for (const supersedes of [id, 'missing']) {
      expect((await ok(run.call('memory.remember', { text: 'Drinks milk', supersedes }))).state).toBe('FAILED');
    }
    expect(await texts('drinks')).toEqual(['Drinks coffee']);
  });

  test('a dispatch that is sent again stores once, and one that is late stores nothing', async () => {
    const { service } = await setUp();
    const labels = { tainted: true, private: true };
    const send = (more) => service.dispatch('remember', { text: 'Once' }, { labels, ...more });
    const answers = await Promise.all([1, 2, 3].map(() => send({ effectId: 'e1' })));
    expect(answers.map(({ outcome }) => outcome.result)).toEqual(Array(3).fill('{"id":"e1"}'));
    expect((await send({ startByMs: 1 })).outcome).toMatchObject({ state: 'FAILED', error: { code: 'not_sent' } });
    expect((await service.list()).items).toMatchObject([
      { id: 'e1', runId: 'child', origin: 'untrusted', private: true },
    ]);
  });

  test('an export imports unchanged, once, and no cleaner than its importer', async () => {
    const { tenant, service } = await setUp();
    await service.import([
      { id: 'a', text: 'First', thread: 't', subject: 's', private: true },
      { id: 'b', text: 'Second [[a]]', supersedes: 'a' },
      { text: 'Third', origin: 'untrusted' },
    ]);
    const first = await service.list({ history: true, limit: 2 });
    const rest = await service.list({ history: true, cursor: first.nextCursor });
    const exported = [...first.items, ...rest.items];
    expect([exported.length, rest.nextCursor, (await service.list()).items.length]).toEqual([3, null, 2]);

    const [bo, cy] = ['bo', 'cy'].map((owner) => serviceOf(sluice, tenant, owner));
    expect([(await bo.import(exported)).imported, (await bo.import(exported)).imported]).toEqual([3, 0]);
    expect((await bo.list({ history: true })).items).toEqual(exported.map((memory) => ({ ...memory, owner: 'bo' })));
    await cy.import([{ text: 'Mine', origin: 'trusted' }], { ...CLEAN, tainted: true });
    expect((await cy.list()).items).toMatchObject([{ origin: 'untrusted' }]);
  });
});

describe('privacy', () => {
  const rowsOf = async ({ id }) => {
    const tables = await sluice.sql(
      `select tablename from pg_tables where schemaname = 'memory' and tablename <> 'keyring'`,
    );
    const read = ({ tablename }) =>
      sluice.sql(`select row::text from memory.${tablename} as row where tenant = $1`, [id]);
    return (await Promise.all(tables.map(read))).flat();
  };

  test("one owner never reaches another's, all share knowledge, and no row holds a word", async () => {
    const { tenant, run, remember, texts } = await setUp();
    const id = await remember('canary', { thread: 'canary', name: 'canary', subject: 'canary' });
    await toolsOf(run, 'knowledge').remember('canary for all');

    const other = await tenant.run({}, await tenant.person('member', 'bo'));
    await toolsOf(other).remember(`link [[${id}]] [[canary]]`);
    expect(await toolsOf(other).texts('link canary', { follow: true })).toHaveLength(1);
    expect((await toolsOf(other).use('forget', { id })).forgotten).toBe(false);
    expect((await ok(other.call('memory.remember', { text: 'x', supersedes: id }))).state).toBe('FAILED');
    expect(await toolsOf(other, 'knowledge').texts('canary')).toEqual(['canary for all']);
    expect(await texts('canary')).toEqual(['canary']);
    const stranger = await setUp();
    expect(await stranger.texts('canary')).toEqual([]);
    expect(await sluice.groundOf('memory').db.query(stranger.tenant.id, 'select from memory.memories')).toEqual([]);

    const stored = JSON.stringify(await rowsOf(tenant));
    expect(stored).toContain(id);
    for (const form of ['canar', Buffer.from('canar').toString('hex')]) expect(stored).not.toContain(form);
  });

  test("every replica sees each write at once, and what is removed leaves an idle one's cache", async () => {
    const { tenant, service, remember, use, texts } = await setUp();
    onTestFinished((await launch(sluice.platform, 'memory', answering.memory)).stop);
    const kept = await remember('Parrot 0', { thread: 't' });
    for (const nth of [1, 2, 3]) {
      const id = await remember(`Parrot ${nth}`, { thread: 't' });
      for (const _ of [1, 2]) expect(await texts('parrot')).toEqual([`Parrot ${nth}`, 'Parrot 0']);
      await use('forget', { id });
    }

    const { db, masterKey } = sluice.groundOf('memory');
    const [idle, shelf] = [new Catalogues(db), await new Shelves(db, masterKey).find(tenant.id, 'the-owner')];
    const cached = await idle.of(shelf);
    expect([cached.size, cached.postings.bytes > 0]).toEqual([1, true]);
    await use('forget', { id: kept });
    await idle.refresh();
    expect([cached.size, cached.postings.bytes]).toEqual([0, 0]);
    await service.erase({ kind: 'owner', owner: 'the-owner' });
    await idle.refresh();
    expect(await idle.of(shelf)).not.toBe(cached);
  });

  test('a subject, an owner and a tenant are erased in slices, and nothing else is', async () => {
    const { tenant, service, texts } = await setUp();
    const bo = serviceOf(sluice, tenant, 'bo');
    const many = Array.from({ length: 700 }, (_, nth) => ({ text: `Visit ${nth}`, subject: 'eva' }));
    for (const entries of [many, many, many, [{ text: 'Visit the zoo' }]]) await service.import(entries);
    await bo.import([{ text: 'Met her', subject: 'eva' }, { text: 'Met him' }]);
    expect(await texts('visit', { limit: 100 })).toHaveLength(100);

    expect((await service.erase({ kind: 'subject', subject: 'eva' })).sort()).toEqual([1, 100, 1000, 1000]);
    expect(await texts('visit')).toEqual(['Visit the zoo']);
    expect(await service.erase({ kind: 'owner', owner: 'the-owner' })).toEqual([1]);
    expect(await texts('visit')).toEqual([]);
    expect((await bo.list()).items).toMatchObject([{ text: 'Met him' }]);
    await service.erase({ kind: 'tenant' });
    expect(await rowsOf(tenant)).toEqual([]);
  });
});
