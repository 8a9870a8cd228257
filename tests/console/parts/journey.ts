import { expect, test } from 'vitest';
import { expectAccessible } from '../harness.ts';

const refund = (id, amount, after) => ({ id, after, tool: 'shop.refund', args: { amount } });

export default ({ sluice, open }) => {
  test.for(['desk', 'phone'])('%s: sign in, run, approve, cancel, and verify that it was cancelled', async (size) => {
    const steps = [
      refund('first', 10),
      { id: 'more', after: ['first'], approve: 'Pay the rest?' },
      refund('rest', 90, ['more']),
    ];
    const tenant = await sluice.tenant({
      rules: [{ ask: 'shop.refund', when: { 'args.amount': { eq: 10 } } }, { allow: '*' }],
      file: { workflows: { pay: { steps } } },
    });
    const page = await open(tenant, '/runs/new', { size });
    const goTo = (name) => page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name }).click();
    await page.getByRole('button', { name: /^Start/ }).click();
    await page.locator('[data-step=rest]').waitFor();
    const runId = page.url().match(/runs\/([^/?]+)/)[1];

    await goTo('Approvals 1 waiting');
    await page.getByRole('link', { name: 'amount: 10' }).click();
    await page.getByRole('button', { name: 'Approve', exact: true }).click();
    await page.getByText('Approved, and done.').waitFor();

    await page.getByRole('link', { name: 'Open the run' }).click();
    await page.getByRole('button', { name: 'Cancel run' }).click();
    await page.getByText('Cancelled', { exact: true }).first().waitFor();
    expect(tenant.upstream.calls.map(({ args }) => args)).toEqual([{ amount: 10 }]);

    const [cancel] = await tenant.events('run.cancel_requested');
    expect(cancel).toMatchObject({ runId, actor: 'the-admin' });
    await goTo('Evidence');
    await page.locator(`a[href="/evidence/${cancel.seq}"]`).click();
    await page.getByText('Verified with the server’s key').waitFor();
    await expectAccessible(page);
  });
};
