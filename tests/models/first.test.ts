import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

test('masks', async () => {
  const provider = await useProvider(({ last }) => last.text);
  const tenant = await sluice.tenant({ file: { mask: { builtIn: ['email'] }, models: { main: provider.model() } } });
  const run = await tenant.run();
  const answer = await ok(run.call('model.generate', { prompt: 'hi ada@example.com' }));
  expect(answer.result.text).toBe('hi ada@example.com');
  expect(provider.requests[0].last.text).toMatch(/^hi EMAIL_/);
});
