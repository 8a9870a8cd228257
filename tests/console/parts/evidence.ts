import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canonical } from '#contracts/json';
import { leafHash } from '#contracts/proof/merkle';
import { checkpointText } from '#contracts/proof/statements';
import { NoteSigner } from '../../../services/evidence/note-signer.ts';
import { ok } from '../../support/api.ts';
import { expectAccessible } from '../harness.ts';

const rules = [
  { id: 'small', allow: 'shop.refund', when: { 'args.amount': { lte: 100 } } },
  { id: 'mail', ask: 'shop.email' },
];

export default ({ sluice, open }) => {
  test('an auditor searches, verifies and discloses an event, and exports what was found', async () => {
    const tenant = await sluice.tenant({ rules });
    const run = await tenant.run();
    await ok(run.call('shop.refund', { to: 'kim', amount: 40, note: '<img src=x>\u202e' }));
    await run.call('shop.refund', { to: 'kim', amount: 900 });
    await ok(run.call('shop.refund', { to: 'lee', amount: 1 }));

    const page = await open(tenant, '/evidence?verdict=admitted', { role: 'auditor', size: 'phone' });
    const found = page.getByRole('link', { name: /shop.refund was admitted for the-owner under small/ });
    await expect.poll(() => found.count()).toBe(2);
    await page.getByLabel('Subject').fill('kim');
    await page.keyboard.press('Enter');
    await expect.poll(() => found.count(), { timeout: 10_000 }).toBe(1);
    expect(new URL(page.url()).search).toBe('?verdict=admitted&subject=kim');
    await expectAccessible(page);

    await page.getByRole('button', { name: 'Export' }).click();
    await page.getByLabel('Disclose payloads').check();
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name: 'Download' }).click(),
    ]);
    const verified = await tenant.verify(readFileSync(await file.path(), 'utf8'));
    expect(verified).toMatchObject({ sound: true, counts: { admitted: 1, denied: 0 } });
    await page.getByText(`sluice audit verify ${file.suggestedFilename()} --key ${verified.key}`).waitFor();
    await page.keyboard.press('Escape');

    await found.click();
    await page.getByText('Verified with the server’s key').waitFor();
    await page.getByRole('button', { name: 'Disclose the payload' }).click();
    await page.getByText('The payload is the one that was recorded').waitFor();
    expect(await page.locator('.value', { hasText: 'amount: 40' }).innerText()).toMatch(/<img src=x>.*202e/i);
    expect(await page.getByRole('link', { name: run.id, exact: true }).getAttribute('href')).toBe(`/runs/${run.id}`);
    await expectAccessible(page);
  });

  test('a proof fails when the answer is tampered with, and a pinned key changes only by a handover', async () => {
    const tenant = await sluice.tenant();
    const page = await open(tenant, '/evidence/0');
    await page.getByRole('button', { name: 'Pin a key' }).click();
    await page.getByRole('button', { name: 'Pin this key' }).click();
    await page.getByText('Verified with your pinned key').waitFor();

    const next = await ok(tenant.operator.get('/v1/evidence/events/1/proof'));
    const stranger = new NoteSigner(`sluice/${tenant.id}`, Buffer.alloc(32, 7));
    const forged = (event) => ({
      event,
      proof: [],
      key: stranger.verifierKey,
      checkpoint: stranger.sign(
        checkpointText({ origin: `sluice/${tenant.id}`, size: 1, root: leafHash(canonical(event)) }),
      ),
    });
    let tamper;
    await page.route('**/v1/evidence/events/0/proof', async (route) => {
      const answer = await (await route.fetch()).json();
      await route.fulfill({ json: { ...answer, ...tamper(answer) } });
    });
    for (const [words, change] of [
      ['does not place this event', ({ event }) => ({ event: { ...event, actor: 'mallory' } })],
      ['does not place this event', () => next],
      ['does not match its signature', ({ checkpoint }) => ({ checkpoint: checkpoint.replace('\n', '\n1') })],
      ['not the one that the event records', () => ({ payload: { salt: '0'.repeat(32), text: '{}' } })],
      ['The key has changed, with no handover', ({ event }) => forged({ ...event, actor: 'mallory' })],
    ]) {
      tamper = change;
      await page.reload();
      await page.getByRole('alert').filter({ hasText: words }).waitFor();
      expect(await page.getByText(/^(Not verified|Verified with)/).allInnerTexts()).toEqual(['Not verified']);
    }

    tamper = () => ({});
    await ok(tenant.operator.post('/v1/keys/ledger/rotate'));
    await page.reload();
    await page.getByText('The key was rotated').waitFor();
    await page.getByText('Verified with your pinned key').waitFor();
  });

  test('the overview begins with what to do, then follows the calls, and can be read without sight', async () => {
    const tenant = await sluice.tenant({
      rules,
      limits: [{ id: 'refunds', tool: 'shop.refund', sum: 'args.amount', max: 100 }],
    });
    const page = await open(tenant, '/');
    await page.getByText('No agent has made a call yet').waitFor();
    await page.getByText('Nothing needs attention').waitFor();

    const run = await tenant.run();
    await ok(run.call('shop.refund', { amount: 90 }));
    await run.call('shop.refund', { amount: 20 });
    await ok(run.call('shop.email'));
    await page.getByRole('link', { name: /1 approval is waiting/ }).waitFor();
    await page.getByRole('link', { name: /The limit refunds is nearly used up 90 of 100/ }).waitFor();
    await page
      .getByRole('listitem')
      .filter({ hasText: /^Asked1/ })
      .waitFor();

    const chart = page.getByRole('slider', { name: 'Verdicts' });
    await chart.press('Home');
    expect(await chart.getAttribute('aria-valuetext')).toMatch(/Admitted 0, Asked 0, Denied 0$/);
    await page.getByRole('button', { name: 'Show verdicts as a table' }).click();
    const denied = await page.locator('td[data-label="Denied"]').allInnerTexts();
    expect(denied.filter((count) => count !== '0')).toEqual(['1']);
    await expectAccessible(page);

    await page.getByRole('link', { name: 'Denied', exact: true }).click();
    await page.getByText('shop.refund was denied for the-owner by the budget control under refunds').waitFor();
  });
};
