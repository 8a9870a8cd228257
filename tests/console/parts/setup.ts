import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ok } from '../../support/api.ts';
import { expectAccessible } from '../harness.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });
const follow = (page, name) => page.getByRole('link', { name, exact: true }).last().click();
const refundsUpTo = (most) =>
  `rules:\n  - id: small\n    allow: shop.refund\n    when:\n      args.amount: { ${most} }\n`;

export default ({ sluice, open }) => {
  test('an admin edits the covenant, sees an error on its line, simulates and saves, and the gate obeys', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    await ok(run.call('shop.refund', { amount: 50 }));
    const page = await open(tenant, '/covenant/edit');
    const editor = page.getByRole('textbox', { name: 'The covenant, in YAML' });
    // Not `fill`: typing over a selection makes Chromium itself try an inline style, which the policy stops and reports.
    async function write(text) {
      await editor.press('ControlOrMeta+a');
      await editor.press('Backspace');
      await page.keyboard.insertText(text);
    }

    await write('rules: &all [*all]');
    await page.getByText('*all is inside what it names').waitFor();
    await write(refundsUpTo('atMost: 10'));
    await page
      .getByRole('list', { name: 'Problems' })
      .getByText(/Line 5.*atMost is not a known key/)
      .waitFor();
    expect(
      await page
        .locator('.cm-lintRange-error')
        .allInnerTexts()
        .then((parts) => parts.join('')),
    ).toBe('args.amount: { atMost: 10 }');
    expect(await button(page, 'Review and save').isDisabled()).toBe(true);
    await expectAccessible(page);

    await write(refundsUpTo('lte: 10'));
    // These keys would leave the page, were they taken for a shortcut.
    await editor.pressSequentially('# g r');
    await page.reload();
    await page.getByText('args.amount is at most 10').waitFor();
    expect(await editor.innerText()).toContain('# g r');
    await page.getByLabel('Tool', { exact: true }).fill('shop.refund');
    await page.getByLabel('Arguments').fill('amount: 11');
    await button(page, 'Judge by the draft').click();
    await page.getByText('It would be denied').waitFor();

    await ok(tenant.operator.put('/v1/covenant', { covenant: { rules: [{ allow: 'shop.*' }] }, replaces: 1 }));
    await button(page, 'Go on with my draft').click();
    await button(page, 'Review and save').click();
    await page.getByText('1 of 1 call would have gone otherwise').waitFor();
    expect(await page.locator(`dialog a[href="/runs/${run.id}"]`).count()).toBe(1);
    await expectAccessible(page);
    await button(page, 'Save and enforce').click();
    await page.getByText('Saved, and in force').waitFor();
    expect((await run.call('shop.refund', { amount: 50 })).body).toMatchObject({
      code: 'policy_denied',
      covenantVersion: 3,
    });

    const [saved] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download tenant file').last().click(),
    ]);
    expect(parse(await readFile(await saved.path(), 'utf8'))).toEqual({
      ...tenant.file,
      covenant: parse(refundsUpTo('lte: 10')),
    });
    await follow(page, 'History');
    await follow(page, 'Version 2');
    await button(page, 'Restore this version').click();
    await editor.getByText('shop.*').waitFor();
  });

  test('an admin sets a missing secret, invites an auditor and erases a person; no secret stays in the page', async () => {
    const tenant = await sluice.tenant();
    await tenant.reapply(({ connectors }) =>
      Object.assign(connectors.shop, { headers: { 'X-Key': '${secret:shop-key}' } }),
    );
    await ok(tenant.owner.post('/v1/memories', { text: 'I take the 8:10 train' }));
    const page = await open(tenant, '/connectors');
    await expectAccessible(page);
    await follow(page, 'Set secrets');
    await button(page, 'Set').click();
    await page.getByLabel('Value').fill('a-key-for-the-shop');
    await button(page, 'Set secret').click();
    await button(page, 'Replace').waitFor();
    await ok((await tenant.run()).call('shop.refund', {}));
    expect(tenant.upstream.calls[0].headers['x-key']).toBe('a-key-for-the-shop');
    await page.getByRole('cell', { name: new URL(tenant.file.connectors.shop.baseUrl).host }).waitFor();
    expect(
      await page.evaluate('document.documentElement.outerHTML + JSON.stringify([localStorage, sessionStorage])'),
    ).not.toContain('a-key-for');
    await expectAccessible(page);

    await page.goto('/people');
    await button(page, 'Invite').click();
    await page.getByLabel('Name in the ledger').fill('books');
    await page.getByLabel(/^auditor/).check();
    await button(page, 'Make the link').click();
    await page.getByText('/auth/invitation/').waitFor();
    await button(page, 'Done').click();
    await page.getByRole('row', { name: /books.*auditor.*Invited/ }).waitFor();
    await expectAccessible(page);

    await page.goto('/memory/erasures');
    await button(page, 'Erase a person').click();
    await page.getByLabel('Their name, exactly').fill('the-owner');
    expect(await button(page, 'Erase for good').isDisabled()).toBe(true);
    await page.getByLabel('Type it again').fill('the-owner');
    await button(page, 'Erase for good').click();
    await page
      .getByRole('row')
      .filter({ hasText: /the-owner.*Erased.* 1 memory/ })
      .waitFor();
  });

  test("a member has their memory and the reference, and none of an admin's pages", async () => {
    const tenant = await sluice.tenant();
    const page = await open(tenant, '/memory', { role: 'member' });
    expect(
      await page
        .locator('a[href^="/covenant"], a[href^="/connectors"], a[href^="/people"], a[href^="/memory/"]')
        .count(),
    ).toBe(0);

    await button(page, 'Import').click();
    await page.getByLabel('File').setInputFiles({
      name: 'notes.jsonl',
      mimeType: 'text/plain',
      buffer: Buffer.from('{"text":"<b>Bo</b> prefers mail"}'),
    });
    await button(page.getByRole('dialog'), 'Import').click();
    await button(page, 'Correct').click();
    await page.getByRole('textbox', { name: 'Text' }).fill('<b>Bo</b> prefers calls');
    await button(page, 'Save correction').click();
    await page
      .getByRole('list', { name: 'Memories' })
      .getByText(/<b>Bo<\/b> prefers calls.*Untrusted/)
      .waitFor();
    await expectAccessible(page);

    await follow(page, 'Connections');
    await page.getByText('No allowance is in force').waitFor();
    await expectAccessible(page);

    await follow(page, 'API reference');
    await page.getByLabel('Search the API').fill('covenant alone');
    await follow(page, 'PUT /v1/covenant');
    await page.getByText(`-d '{"covenant":{},"replaces":1}'`).waitFor();
    await page.getByText('admin', { exact: true }).waitFor();
    await expectAccessible(page);

    await page.goto('/covenant/edit');
    await page.locator('.state').waitFor();
    expect(await page.getByRole('heading', { name: 'Covenant' }).count()).toBe(0);
  });
};
