import { expect } from 'vitest';
import { memoryTools } from '#contracts/memory-tools';
import { ok } from '../support/api.ts';

export const CLEAN = { tainted: false, private: false };

/** A run's three tools, each of which must succeed. */
export function toolsOf(run, scope = 'memory') {
  async function use(verb, args) {
    const effect = await ok(run.call(`${scope}.${verb}`, args));
    expect(effect.error).toBeUndefined();
    return effect.result;
  }
  const search = (query, more) => use('search', { query, ...more });
  return {
    run,
    use,
    search,
    remember: async (text, more) => (await use('remember', { text, ...more })).id,
    texts: async (query, more) => (await search(query, more)).results.map(({ text }) => text),
  };
}

/** The service as the gateway calls it for one owner. */
export function serviceOf(sluice, { id: tenant }, owner = 'the-owner') {
  const call = (name, request) =>
    sluice.groundOf('gateway').bus.call(name, { tenant, ...request }, { timeoutMs: 60_000 });
  return {
    call,
    dispatch: (verb, args, more) =>
      call('memory.dispatch', {
        route: memoryTools.find(({ name }) => name === `memory.${verb}`).route,
        args: JSON.stringify(args),
        ...{ effectId: 'effect', startByMs: Date.now() + 60_000, heartbeatMs: 1000, secretsVersion: 0 },
        ...{ run: { id: 'root', owner }, runId: 'child', labels: CLEAN, ...more },
      }),
    list: (listing) => call('memory.list', { owner, ...listing }),
    import: (entries, labels = CLEAN) => call('memory.import', { owner, entries, labels }),
    /** Gives how many each slice removed. */
    async erase(of) {
      const slices = [];
      for (let done = false; !done; ) {
        const slice = await call('memory.erase', { of });
        if (slice.erased > 0) slices.push(slice.erased);
        done = slice.done;
      }
      return slices;
    },
  };
}
