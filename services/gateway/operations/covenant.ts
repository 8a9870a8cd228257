import { type Explanation, trialLimits } from '#contracts/covenant-tools';
import { invalid, notFound } from '#contracts/problems';
import { periodOf } from '../ledger/period.ts';
import type { Parts } from '../parts.ts';
import type { Configuration } from '../tenants/configuration.ts';
import { draftWith } from '../trials/candidate.ts';
import { play, scenarioErrors } from '../trials/scenario.ts';
import { simulate } from '../trials/simulate.ts';
import type { Handlers } from './handler.ts';

function hasModule({ modules }: Configuration, name: string): boolean {
  return modules?.some((module) => module.name === name) ?? false;
}

export function covenantOperations(parts: Parts) {
  const { bus, modules, applier } = parts;
  return {
    async explainCalls(caller, { body: { scenarios, freshLimits, ...candidate } }) {
      const errors = scenarios.flatMap((scenario, index) => scenarioErrors(scenario, ['scenarios', index]));
      if (errors.length > 0) throw invalid(errors);
      const draft = await draftWith(parts, caller, candidate);
      const played: { calls: Explanation[] }[] = [];
      for (const scenario of scenarios) {
        if (freshLimits) draft.resetMeters();
        played.push({ calls: await play(parts, draft, scenario) });
      }
      return { scenarios: played };
    },

    async simulateCovenant(caller, { body: { file, covenant, ...asked } }) {
      if (!file && !covenant) throw invalid([{ path: ['file'], message: 'is required, unless covenant is given' }]);
      const { from, to = new Date(parts.db.now() + 1).toISOString() } = periodOf(asked);
      const period = { from: from ?? new Date(Date.parse(to) - trialLimits.defaultPeriodMs).toISOString(), to };
      const draft = await draftWith(parts, caller, { file, covenant });
      // Rules can be written so as to tell what past arguments were.
      await caller.step((state) => state.record({ type: 'covenant.simulated', actor: caller.subject, ...period }));
      return simulate(parts, caller, draft, period);
    },

    listModules: async () => ({ items: await modules.list(), nextCursor: null }),

    /** Putting the same module again catches up any tenant that was missed. */
    async putModule(operator, { params: { name }, body: { wasm, tenant } }) {
      if (tenant && !(await parts.reader.tenants()).some((row) => row.tenant === tenant)) {
        throw notFound(`tenant ${tenant}`);
      }
      await bus.call('policy.check-module', { wasm });
      const stored = await modules.store(name, wasm, tenant);
      const concerned = (it: Configuration): boolean =>
        (tenant ?? it.file.tenant) === it.file.tenant || hasModule(it, name);
      return { ...stored, tenants: await applier.spread(operator, concerned) };
    },

    async deleteModule(operator, { params: { name } }) {
      const existed = await modules.delete(name);
      const tenants = await applier.spread(operator, (configuration) => hasModule(configuration, name));
      if (!existed && tenants.length === 0) throw notFound(`module ${name}`);
      return { tenants };
    },
  } satisfies Partial<Handlers>;
}
