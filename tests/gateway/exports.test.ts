import { createHash, createPublicKey, verify } from 'node:crypto';
import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

/** Two runs, with a call allowed, one denied and one approved, under two covenants. */
async function busyTenant() {
  const tenant = await sluice.tenant({ rules: [{ allow: '*' }, { ask: '*', when: { 'args.amount': { gt: 10 } } }] });
  const [run, other] = [await tenant.run(), await tenant.run()];
  await ok(run.call('shop.refund', { to: 'Ana@example.com', amount: 5 }));
  await ok(other.call('shop.refund', { to: 'bo@example.com', amount: 6 }));
  await tenant.reapply((file) => file.covenant.rules.push({ deny: 'shop.email' }));
  await run.call('shop.email');
  const { id, approvalId } = await ok(run.call('shop.refund', { to: 'ana@example.com', amount: 50 }));
  await ok(tenant.vote(tenant.operator, approvalId));
  await ok(run.get(`/v1/effects/${id}?wait=20`));
  await ok(run.cancel());
  const auditor = await tenant.person('auditor');
  return {
    tenant,
    run,
    auditor,
    exported: async (query = '') => (await auditor.get(`/v1/evidence/export${query}`)).text,
  };
}

const entriesOf = (text) =>
  text
    .trimEnd()
    .split('\n')
    .slice(1, -1)
    .map((line) => JSON.parse(line));

test('a bundle can be checked with no Sluice code', async () => {
  const { auditor, exported } = await busyTenant();
  const [header, ...leaves] = (await exported()).trimEnd().split('\n');
  const [note, signatureLine] = JSON.parse(header).checkpoint.split('\n\n');
  const sha256 = (...parts) =>
    createHash('sha256')
      .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .digest();
  const rootOf = (lines) => {
    const split = 2 ** Math.ceil(Math.log2(lines.length) - 1);
    return lines.length === 1
      ? sha256([0], lines[0])
      : sha256([1], rootOf(lines.slice(0, split)), rootOf(lines.slice(split)));
  };
  expect(note.split('\n').slice(1)).toEqual([`${leaves.length}`, rootOf(leaves).toString('base64')]);

  const [, encoded] = (await ok(auditor.get('/v1/evidence/checkpoint'))).key.match(/^[^+]+\+[^+]+\+(.+)$/);
  const key = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(encoded, 'base64').toString('base64url', 1) },
  });
  expect(
    verify(null, Buffer.from(`${note}\n`), key, Buffer.from(signatureLine.split(' ')[2], 'base64').subarray(4)),
  ).toBe(true);
  expect(leaves.join()).not.toContain('example.com');
});

test.each(['a bundle', 'an excerpt'])(
  'changing, dropping, adding or swapping any line of %s fails verification',
  async (kind) => {
    const { tenant, run, exported } = await busyTenant();
    const lines = (await exported(kind === 'a bundle' ? '' : `?runId=${run.id}&disclose=true`)).trimEnd().split('\n');
    const isSound = async (edited) => (await tenant.verify(`${edited.join('\n')}\n`)).sound;
    expect(await isSound(lines)).toBe(true);
    for (const [index, line] of lines.entries()) {
      const next = (index + 1) % lines.length;
      const edits = [
        lines.with(
          index,
          line.replace(/\d(?=\D*$)/, (digit) => (Number(digit) + 1) % 10),
        ),
        lines.toSpliced(index, 1),
        lines.toSpliced(index, 0, line),
        lines.with(index, lines[next]).with(next, line),
      ];
      expect(await Promise.all(edits.map(isSound)), `line ${index + 1}`).toEqual([false, false, false, false]);
    }
  },
);

test('what was done to one person is disclosed, with the covenants then in force and nobody else', async () => {
  const { tenant, exported } = await busyTenant();
  const text = await exported('?subject=ANA@example.com&disclose=true');
  expect(await tenant.verify(text)).toMatchObject({ sound: true });
  const shown = entriesOf(text).map(({ event, payload }) => [event.type, payload && JSON.parse(payload.text)]);
  expect(shown).toMatchObject([
    ['covenant.changed', { rules: { length: 2 } }],
    ['effect.admitted', { args: { amount: 5 }, origins: { amount: 'untrusted' }, told: expect.anything() }],
    ['effect.settled', { result: { status: 200 } }],
    ['covenant.changed', { rules: { length: 3 } }],
    ['effect.parked', { args: { amount: 50 } }],
    ['approval.granted', undefined],
    ['effect.admitted', { args: { amount: 50 } }],
    ['effect.settled', { result: { status: 200 } }],
  ]);
  expect(text).not.toContain('bo@example.com');
  expect((await tenant.events('evidence.exported'))[0]).toMatchObject({ actor: 'the-auditor', disclosed: true });
});

test("without its owner's key a payload is gone, and every proof still holds", async () => {
  const { tenant, run, exported } = await busyTenant();
  await sluice.sql(`delete from gateway.data_keys where tenant = $1 and id = 'payloads/the-owner'`, [tenant.id]);
  const text = await exported(`?runId=${run.id}&disclose=true`);
  expect(await tenant.verify(text)).toMatchObject({ sound: true });
  expect(text).not.toContain('example.com');
});

test('events are searched and paged, and each can be proved', async () => {
  const { tenant, run, auditor, exported } = await busyTenant();
  const first = await ok(auditor.get(`/v1/evidence/events?runId=${run.id}&type=effect.admitted&limit=1`));
  const second = await ok(
    auditor.get(`/v1/evidence/events?runId=${run.id}&type=effect.admitted&limit=1&cursor=${first.nextCursor}`),
  );
  expect([first.items[0].approvers, second.items[0].approvers, second.nextCursor]).toEqual([
    undefined,
    ['sluice:operator'],
    null,
  ]);

  const [event] = second.items;
  expect(await ok(auditor.get(`/v1/evidence/events/${event.seq}/proof`))).toMatchObject({
    event,
    proof: expect.any(Array),
  });
  const later = await exported(`?from=${event.time}`);
  expect(await tenant.verify(later)).toMatchObject({ sound: true });
  expect(entriesOf(later).every((entry) => entry.event.time >= event.time && !entry.payload)).toBe(true);
  for (const role of ['member', 'approver', 'backend']) {
    expect((await (await tenant.person(role)).get('/v1/evidence/export')).status).toBe(403);
  }
});
