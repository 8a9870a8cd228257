// A tenant's models, as those who call them may know them.
import { withModelDefaults } from '#contracts/connectors/model';
import type { ModelCard } from '#contracts/models';
import type { TenantState } from '../state/tenant-state.ts';
import { configurationOf, modelsOf } from '../tenants/configuration.ts';
import { healthOf } from './health.ts';

export function modelCardsOf(state: TenantState): ModelCard[] {
  const known = healthOf(state);
  return Object.entries(modelsOf(configurationOf(state))).map(([name, model]) => {
    const { local, price, fallback, contextTokens, maxOutputTokens } = withModelDefaults(model);
    return {
      name,
      local,
      price: price?.output === undefined ? undefined : { input: price.input, output: price.output },
      fallback,
      contextTokens,
      maxOutputTokens,
      health: known.find((each) => each.name === name)?.health ?? 'unknown',
    };
  });
}
