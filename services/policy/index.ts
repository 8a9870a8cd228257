// The policy service: the only place where a call, or a role, is judged. Its rules are in policies/.
import { readFile } from 'node:fs/promises';
import { sha256 } from '#contracts/json';
import type { Scope } from '#contracts/policy';
import { packageFile } from '#infra/package-file';
import type { Ground, RunningService } from '#infra/service';
import { decide } from './decide.ts';
import { Engine } from './engine.ts';
import { LayerCache } from './layer-cache.ts';
import { checkModule, Modules } from './modules.ts';
import { prospects } from './prospects.ts';
import { SlowLane } from './slow-lane.ts';

export async function startPolicy({ bus, log }: Pick<Ground, 'bus' | 'log'>): Promise<RunningService> {
  const wasm = await readFile(packageFile('policies/policy.wasm'));
  const engine = new Engine(wasm);
  const slowLane = new SlowLane(wasm);
  const cache = new LayerCache();
  const modules = new Modules();
  await bus.serve({
    'policy.decide': (question) => decide(question, { cache, engine, slowLane, modules }),
    'policy.check-module': ({ wasm }) => {
      checkModule(wasm);
      return {};
    },
    'policy.prospects': (question) => prospects(question, { engine, slowLane }),
    'policy.authorize': (question) => ({ scope: engine.evaluate<Scope>('sluice/roles/scope', question) }),
  });
  log.debug({ digest: sha256(wasm) }, 'the policy is loaded');
  return {
    async stop() {
      await bus.drain();
      await Promise.all([slowLane.rest(), modules.rest()]);
    },
  };
}
