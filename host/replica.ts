// One service alone in a process, on its own identity, login and key. Only that service's code is loaded.
import type { Service } from '#contracts/bus';
import { Problem } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import { Database, type Server } from '#infra/database/database';
import { NewerDatabase, requireCurrentSchema } from '#infra/database/migrate';
import { connectPostgres } from '#infra/database/postgres';
import { joinBus } from '#infra/deploy/join-bus';
import { required } from '#infra/deploy/secret-settings';
import { openMasterKey } from '#infra/keys/service-key';
import type { Logger } from '#infra/log';
import type { Ground, RunningService } from '#infra/service';
import { retire } from './launch.ts';

interface Address {
  host: string;
  port: number;
}

type Started = RunningService & { url?: string };

const stateful = {
  gateway: async (ground, address) => (await import('../services/gateway/index.ts')).startGateway(ground, address),
  executor: async (ground) => (await import('../services/executor/index.ts')).startExecutor(ground),
  evidence: async (ground) => (await import('../services/evidence/index.ts')).startEvidence(ground),
  identity: async (ground) => (await import('../services/identity/index.ts')).startIdentity(ground),
  memory: async (ground) => (await import('../services/memory/index.ts')).startMemory(ground),
} satisfies Partial<Record<Service, (ground: Ground, address: Address) => Promise<Started>>>;

/** These have no database and no key. */
const stateless = {
  policy: async (ground) => (await import('../services/policy/index.ts')).startPolicy(ground),
  cognition: async (ground) => (await import('../services/cognition/index.ts')).startCognition(ground),
} satisfies Partial<Record<Service, (ground: Pick<Ground, 'bus' | 'log'>) => Promise<Started>>>;

function isStateless(service: Service): service is keyof typeof stateless {
  return service in stateless;
}

export interface Replica {
  bus: Bus;
  /** Policy and cognition have none. */
  db?: Database;
  /** Only a gateway has one. */
  url?: string;
  stop(drainMs: number): Promise<void>;
}

/** Only a newer database is beyond hope. Any other may yet be migrated. */
function worthWaiting(error: Error): never {
  throw error instanceof NewerDatabase ? error : new Problem('unavailable', error.message);
}

/** One attempt, which leaves nothing open if it fails. An `unavailable` problem means that a later one may succeed. */
export async function startReplica(
  service: Service,
  address: Address,
  env: NodeJS.ProcessEnv,
  log: Logger,
): Promise<Replica> {
  const databaseUrl = isStateless(service) ? '' : required(env, 'DATABASE_URL');
  const bus = await joinBus(service, env, log);
  let server: Server | undefined;
  let db: Database | undefined;
  let running: Started;
  try {
    if (isStateless(service)) running = await stateless[service]({ bus, log });
    else {
      server = await connectPostgres(databaseUrl, log);
      db = new Database(server, service);
      await requireCurrentSchema(db).catch(worthWaiting);
      const masterKey = await openMasterKey({ service, db, env, log });
      running = await stateful[service]({ bus, db, masterKey, log, env }, address);
    }
  } catch (error) {
    await Promise.all([bus.close(), server?.close()]);
    throw error;
  }
  return {
    bus,
    db,
    url: running.url,
    async stop(drainMs) {
      await retire(running, { bus, server }, drainMs);
      await server?.close();
    },
  };
}
