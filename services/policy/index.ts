// The policy service: the only place where a call, or a role, is judged. Its rules are in policies/.
import { readFile } from 'node:fs/promises';
import { sha256 } from '#contracts/json';
import type { Scope } from '#contracts/policy';
import { packageFile } from '#infra/package-file';
import type { Ground, RunningService } from '#infra/service';
import { Decider } from './decide.ts';
import { Engine } from './engine.ts';

export async function startPolicy({ bus, log }: Pick<Ground, 'bus' | 'log'>): Promise<RunningService> {
  const wasm = await readFile(packageFile('policies/policy.wasm'));
  const engine = new Engine(wasm);
  const decider = new Decider(engine);
  await bus.serve({
    'policy.decide': (question) => decider.decide(question),
    'policy.authorize': (question) => ({ scope: engine.evaluate<Scope>('sluice/roles/scope', question) }),
  });
  log.debug({ digest: sha256(wasm) }, 'the policy is loaded');
  return { stop: () => bus.drain() };
}
