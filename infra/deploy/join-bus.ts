import type { Service } from '#contracts/bus';
import { Bus } from '../bus/bus.ts';
import { connectNats } from '../bus/nats.ts';
import type { Logger } from '../log.ts';
import { meshName } from './mesh-name.ts';
import { required } from './secret-settings.ts';

/** Joins the mesh's bus as the one identity that `env` holds. */
export async function joinBus(service: Service, env: NodeJS.ProcessEnv, log: Logger): Promise<Bus> {
  const mesh = meshName(env);
  const transport = await connectNats(required(env, 'NATS_URL'), service, log, env.NATS_NKEY);
  return Bus.open(service, mesh, transport, log).catch(async (error: unknown) => {
    await transport.close();
    throw error;
  });
}
