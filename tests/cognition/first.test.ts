import { expect, test } from 'vitest';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';
import { runHosted } from './support.ts';

const sluice = useSluice();

test('a hosted run is claimed and finished', async () => {
  const provider = await useProvider('Done.');
  const tenant = await sluice.tenant({
    file: { models: { main: provider.model() }, agents: { support: { model: 'main', tools: ['shop.*'] } } },
  });
  expect(await runHosted(tenant, { agent: 'support' })).toMatchObject({ state: 'COMPLETED', agent: 'support' });
});
