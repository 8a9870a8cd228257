import { expect, test } from 'vitest';
import { expectAccessible } from '../harness.ts';

export default ({ sluice, open }) => {
  test('a member is offered only what they can use, and can get there by keyboard', async () => {
    const page = await open(await sluice.tenant(), '/people', { role: 'member' });
    await page.getByText('This page is not for your role').waitFor();
    const links = await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allTextContents();
    expect(links).toEqual(expect.arrayContaining(['Approvals', 'Runs', 'Memory']));
    expect(links.filter((name) => /Overview|Evidence|Covenant|People/.test(name))).toEqual([]);

    await page.keyboard.type('ga');
    await page.waitForURL('/approvals');
    await page.keyboard.press('Control+k');
    await page.keyboard.type('dark');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await page.reload();
    await page.getByRole('heading', { name: 'Approvals' }).waitFor();
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(13, 21, 24)');
    await page.keyboard.press('?');
    await page.getByRole('dialog').getByText('Go to Runs').waitFor();
    await expectAccessible(page);
  });
};
