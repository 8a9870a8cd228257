import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

test('generates and embeds', async () => {
  const provider = await useProvider([
    { text: ['a', 'b'], calls: [{ name: 'shop_x', input: { a: 1 } }] },
    {},
    { status: 429, headers: { 'retry-after': '2' } },
  ]);
  const tenant = await sluice.tenant({
    limits: [{ id: 'm', sum: 'money', max: 5 }],
    file: { models: { main: provider.model({ price: { input: 1, output: 2 } }) } },
  });
  const run = await tenant.run();
  const answer = await ok(run.call('model.generate', { prompt: 'hi' }));
  expect(answer.result.text).toBe('ab');
  expect((await ok(run.call('model.embed', { model: 'main', texts: ['hi'] }))).result.vectors).toHaveLength(1);
  expect((await run.call('model.generate', { prompt: 'hi' })).body.result).toEqual({ status: 429, retryAfterMs: 2000 });
});
