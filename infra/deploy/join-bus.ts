import type { Service } from '#contracts/bus';
import { Bus } from '../bus/bus.ts';
import { eventualTransport } from '../bus/eventual.ts';
import { connectNats } from '../bus/nats.ts';
import type { Transport } from '../bus/transport.ts';
import type { Logger } from '../log.ts';
import { meshName } from './mesh-name.ts';
import { required } from './secret-settings.ts';

/** Joins the mesh's bus as the one identity that `env` holds. */
export async function joinBus(service: Service, env: NodeJS.ProcessEnv, log: Logger): Promise<Bus> {
  const mesh = meshName(env);
  const url = required(env, 'NATS_URL');
  const connect = (): Promise<Transport> => connectNats(url, service, log, env.NATS_NKEY);
  // A cancel needs only a gateway and the database, so a gateway starts without the bus.
  const transport = await (service === 'gateway' ? eventualTransport(connect, log) : connect());
  return Bus.open(service, mesh, transport, log).catch(async (error: unknown) => {
    await transport.close();
    throw error;
  });
}
