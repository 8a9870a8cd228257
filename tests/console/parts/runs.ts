import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { apiOf, ok } from '../../support/api.ts';
import { useProvider } from '../../support/providers/use.ts';
import { expectAccessible } from '../harness.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

function gate() {
  let release;
  return Object.assign(new Promise((resolve) => (release = resolve)), { release });
}

export default ({ sluice, open }) => {
  test('a person starts an agent, sees it write, steers it and continues, and its words stay text', async () => {
    const [steered, seen] = [gate(), gate()];
    const answer = `**Shipped.** ${MARKUP} ![pixel](${sluice.url}/pixel.png) [here](javascript:alert(1)) [help](https://example.com/a)`;
    const provider = await useProvider([
      {
        text: [steered, 'Looking.', seen],
        calls: [{ name: 'shop_order' }],
      },
      answer,
      'You are welcome.',
    ]);
    const tenant = await sluice.tenant({
      file: { models: { main: provider.model() }, agents: { support: { model: 'main', recall: false } } },
    });
    tenant.upstream.answer = () => ({ body: { note: MARKUP } });
    const page = await open(tenant, '/runs', { role: 'member' });
    await page.getByRole('link', { name: 'Start the first' }).click();
    await page.getByLabel('Request').fill('Where is my order?');
    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'box.png', mimeType: 'image/png', buffer: Buffer.from(PIXEL, 'base64') });
    await page.getByAltText('box.png').waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Start', exact: true }).click();

    await page.getByAltText('Sent with the request').waitFor();
    await page.getByLabel('Message').fill('It is order 7.');
    await page.keyboard.press('Enter');
    await page.getByRole('paragraph').getByText('It is order 7.').waitFor();
    steered.release();
    await page.getByText('Looking.').waitFor();
    seen.release();
    await page.getByPlaceholder('Continue the conversation').waitFor();
    expect(provider.requests[0].last.images).toHaveLength(1);
    expect(provider.requests[1].last.text).toContain('It is order 7.');

    await page.locator('strong', { hasText: 'Shipped.' }).waitFor();
    await page.locator('summary', { hasText: 'shop.order' }).click();
    await expect.poll(() => page.getByText(MARKUP).count()).toBe(2);
    expect(await page.locator('main img:not([src^="data:"])').count()).toBe(0);
    const links = await page.locator('main a:not([href^="/"])').evaluateAll((all) => all.map((a) => [a.href, a.text]));
    expect(links).toEqual([`${sluice.url}/pixel.png`, 'https://example.com/a'].map((href) => [href, href]));
    await expectAccessible(page);

    await page.getByLabel('Message').fill('Thanks.');
    await page.getByRole('button', { name: 'Send' }).click();
    await page.getByText('You are welcome.').waitFor();
    await page.getByText('Where is my order?').waitFor();
  });

  test('on a phone, an admin sees where a call stopped, resolves another, takes a file, and cancels in one tap', async () => {
    const tenant = await sluice.tenant({
      rules: [
        { id: 'most', allow: '*' },
        { id: 'no-mail', deny: 'shop.email' },
      ],
    });
    tenant.upstream.answer = () => ({ status: 500 });
    const page = await open(tenant, '/runs', { size: 'phone' });
    const run = await tenant.run({ request: 'Refund order 7.' });
    await run.call('shop.email', { to: 'eve@example.com' });
    await ok(run.call('files.write', { path: 'notes/a.html', content: MARKUP }));
    const refund = await ok(run.call('shop.refund', { amount: 5 }));

    await page.getByRole('link', { name: 'Refund order 7.' }).tap();
    await page.getByRole('link', { name: 'Timeline' }).tap();
    await page.getByRole('img', { name: 'Stopped at control 4, policy' }).tap();
    await page.getByText('no-mail', { exact: true }).waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Resolve' }).tap();
    await page.getByLabel('It did not happen').check();
    await page.getByLabel('How do you know?').fill('The shop has no such refund.');
    await page.getByRole('button', { name: 'Record the outcome' }).tap();
    await page.getByRole('list', { name: 'Timeline' }).getByText('The shop has no such refund.').waitFor();
    expect(await tenant.effect(refund.id)).toMatchObject({ state: 'FAILED', resolvedBy: 'the-admin' });

    await page.getByRole('link', { name: 'Files' }).tap();
    await page.getByRole('button', { name: 'notes', exact: true }).tap();
    await page.getByRole('button', { name: 'a.html', exact: true }).tap();
    await page.getByRole('dialog').getByText(MARKUP).waitFor();
    const [saved] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('dialog').getByRole('button', { name: 'Download' }).tap(),
    ]);
    expect(await readFile(await saved.path(), 'utf8')).toBe(MARKUP);

    await page.goto('/runs');
    await expectAccessible(page);
    const cancel = page.getByRole('button', { name: 'Cancel run' });
    const place = await cancel.boundingBox();
    const newer = await tenant.run();
    await page.getByRole('button', { name: 'Show 1 newer' }).waitFor();
    expect(await cancel.boundingBox()).toEqual(place);
    await cancel.tap();
    await page.getByRole('table').getByText('Cancelled').waitFor();
    expect([await run.state(), await newer.state()]).toEqual(['CANCELLED', 'RUNNING']);
  });

  test('an admin starts a workflow from its form, approves in place, opens a run for an outside agent, and stops it', async () => {
    const input = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
    const steps = [
      { id: 'manager', approve: 'Refund?' },
      { id: 'refund', after: ['manager'], tool: 'shop.refund', args: { amount: { $from: 'input.amount' } } },
    ];
    const tenant = await sluice.tenant({ file: { workflows: { refund: { input, steps } } } });
    const page = await open(tenant, '/runs/new');
    await page.getByText('There is no agent to talk to yet').waitFor();
    await page.getByLabel('amount').fill('9007199254740993');
    await page.keyboard.press('Enter');
    await page.getByText('would be rounded').waitFor();
    await page.getByLabel('amount').fill('12.5');
    await page.keyboard.press('Enter');
    await page.locator('[data-step=refund]').getByText('Not begun').waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Approve', exact: true }).click();
    await page.locator('[data-step=refund]').getByText('Succeeded').waitFor();
    expect(tenant.upstream.calls).toMatchObject([{ args: { amount: 12.5 } }]);

    await page.goto('/runs/new');
    await page.getByText('An outside agent').click();
    await page.getByLabel('Request').fill('Look up orders.');
    await page.getByRole('button', { name: 'Open a run' }).click();
    const agent = apiOf(sluice, await page.locator('pre', { hasText: /^ey/ }).innerText());

    await page.goto('/runs/stops');
    await page.getByRole('button', { name: 'Stop everything' }).click();
    await page.getByRole('button', { name: 'Stop now' }).click();
    await page.getByText('Everything is stopped').waitFor();
    expect((await agent.call('shop.order')).body.code).toBe('stopped');
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Lift' }).click();
    await page.getByRole('button', { name: 'Lift the stop' }).click();
    await page.getByText('Everything is stopped').waitFor({ state: 'detached' });
    await ok(agent.call('shop.order'));
  });
};
