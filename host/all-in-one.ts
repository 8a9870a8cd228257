import type { Service } from '#contracts/bus';
import type { Platform } from '#infra/platform';
import type { Ground, RunningService } from '#infra/service';
import { startCognition } from '../services/cognition/index.ts';
import { startEvidence } from '../services/evidence/index.ts';
import { startExecutor } from '../services/executor/index.ts';
import { type GatewayOptions, startGateway } from '../services/gateway/index.ts';
import { startIdentity } from '../services/identity/index.ts';
import { startMemory } from '../services/memory/index.ts';
import { startPolicy } from '../services/policy/index.ts';
import { launch } from './launch.ts';

export { launch } from './launch.ts';
export { operatorToken } from './operator-token.ts';

const DRAIN_MS = 10_000;

/** The services that answer the gateway. */
export const answering = {
  identity: startIdentity,
  policy: startPolicy,
  executor: startExecutor,
  evidence: startEvidence,
  memory: startMemory,
};

/** Every service on one platform. Each starts after those that it calls and stops before them, so that nothing is cut off. */
export async function startAll(
  platform: Platform,
  options: GatewayOptions,
): Promise<RunningService & { url: string; ground: Ground }> {
  const started = await Promise.allSettled(
    Object.entries(answering).map(([name, start]) => launch(platform, name as Service, start)),
  );
  const stopOthers = (): Promise<unknown> =>
    Promise.all(started.map((result) => result.status === 'fulfilled' && result.value.stop()));
  try {
    for (const result of started) if (result.status === 'rejected') throw result.reason;
    const gateway = await launch(platform, 'gateway', (ground) => startGateway(ground, options), DRAIN_MS);
    const cognition = await launch(platform, 'cognition', startCognition);
    return {
      ...gateway,
      async stop() {
        await cognition.stop();
        await gateway.stop();
        await stopOthers();
      },
    };
  } catch (error) {
    await stopOthers();
    throw error;
  }
}
