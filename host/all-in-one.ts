import type { Service } from '#contracts/bus';
import type { IssuedToken } from '#contracts/tokens';
import { OPERATOR } from '#contracts/tokens';
import type { Platform } from '#infra/platform';
import type { Ground, RunningService } from '#infra/service';
import { startEvidence } from '../services/evidence/index.ts';
import { startExecutor } from '../services/executor/index.ts';
import { type GatewayOptions, startGateway } from '../services/gateway/index.ts';
import { startIdentity } from '../services/identity/index.ts';
import { startPolicy } from '../services/policy/index.ts';

const OPERATOR_TOKEN_MS = 7 * 24 * 3_600_000;

/** The services that answer the gateway. */
export const answering = {
  identity: startIdentity,
  policy: startPolicy,
  executor: startExecutor,
  evidence: startEvidence,
};

/** Starts a service on its own ground. Stopping it lets it answer the calls it has taken, and leaves the bus. */
export async function launch<Running extends RunningService>(
  platform: Platform,
  service: Service,
  start: (ground: Ground) => Promise<Running>,
): Promise<Running & { ground: Ground }> {
  const ground = await platform.groundFor(service);
  const running = await start(ground);
  return {
    ...running,
    ground,
    async stop() {
      await Promise.all([ground.bus.drain(), running.stop()]);
      await ground.bus.close();
    },
  };
}

/** Whoever can start Sluice's gateway is its operator. */
export function operatorToken({ bus }: Ground): Promise<IssuedToken> {
  return bus.call('identity.sign', { claims: { sub: OPERATOR, roles: ['operator'] }, lifetimeMs: OPERATOR_TOKEN_MS });
}

/** Every service on one platform. The gateway starts last and stops first, so that nothing it has admitted is cut off. */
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
    const gateway = await launch(platform, 'gateway', (ground) => startGateway(ground, options));
    return {
      ...gateway,
      async stop() {
        await gateway.stop();
        await stopOthers();
      },
    };
  } catch (error) {
    await stopOthers();
    throw error;
  }
}
