import { limits } from '#contracts/limits';
import type { Ground, RunningService } from '#infra/service';
import { Authority } from './access/authority.ts';
import { IssuerKeys } from './access/issuer-keys.ts';
import { Tokens } from './access/tokens.ts';
import { startDueWork } from './due-work.ts';
import { Dispatcher } from './effects/dispatcher.ts';
import { Gate } from './gate/gate.ts';
import type { Outside } from './gate/pass.ts';
import { policyClient } from './gate/policy-client.ts';
import { servePublic } from './http/public.ts';
import { serveRest } from './http/rest.ts';
import { createServer } from './http/server.ts';
import { approvalOperations } from './operations/approvals.ts';
import { effectOperations } from './operations/effects.ts';
import { evidenceOperations } from './operations/evidence.ts';
import type { Handlers } from './operations/handler.ts';
import { createInvoke } from './operations/invoke.ts';
import { keyOperations } from './operations/keys.ts';
import { runOperations } from './operations/runs.ts';
import { secretOperations } from './operations/secrets.ts';
import { tenantOperations } from './operations/tenants.ts';
import { tokenOperations } from './operations/tokens.ts';
import { Lanes } from './state/lanes.ts';
import { Reader } from './state/reader.ts';
import { Discovery } from './tenants/discovery.ts';
import { SlowChecks } from './tenants/slow-checks.ts';

const DRAIN_MS = 10_000;

export interface GatewayOptions {
  host: string;
  port: number;
  /** How long an effect may go unheard of before it is given up on. It is also the deadline for starting one. */
  leaseMs?: number;
}

export async function startGateway(
  { bus, db, masterKey, log }: Ground,
  { host, port, leaseMs = limits.leaseMs }: GatewayOptions,
): Promise<RunningService & { url: string }> {
  const lanes = new Lanes(db, masterKey);
  const reader = new Reader(db);
  const authority = new Authority(bus, lanes);
  const dispatcher = new Dispatcher(bus, lanes, leaseMs, log);
  const slowChecks = new SlowChecks();
  const outside: Outside = {
    checkSlowly: (tenant, schema, argsText) => slowChecks.check(tenant, schema, argsText),
    decide: policyClient(bus),
    listTools: async (tenant, connector) => void (await discovery.list(tenant, connector)),
  };
  const gate = new Gate(lanes, dispatcher, { outside, leaseMs });
  const discovery: Discovery = new Discovery({ bus, lanes, reader, gate, dispatcher });
  const stopping = new AbortController();

  const handlers: Handlers = {
    ...tenantOperations({ bus, lanes, reader, authority, discovery, masterKey }),
    ...secretOperations({ bus, lanes }),
    ...tokenOperations(bus),
    ...keyOperations({ bus, lanes }),
    ...runOperations({ bus, reader, authority, dispatcher }),
    ...effectOperations({ lanes, reader, gate, dispatcher }),
    ...approvalOperations({ reader, gate, dispatcher }),
    ...evidenceOperations({ bus, lanes, reader, authority, stopping: stopping.signal }),
  };

  const keys = new IssuerKeys(bus, db);
  const app = await createServer(log);
  servePublic(app, db, keys);
  serveRest(app, new Tokens(app.jwt, keys, () => db.now(), log), createInvoke(handlers, authority));
  const url = await app.listen({ host, port });
  const stopDueWork = startDueWork({ db, lanes, gate, dispatcher, leaseMs, log });

  return {
    url,
    async stop() {
      stopping.abort();
      const closed = app.close();
      await stopDueWork();
      await dispatcher.drain(DRAIN_MS);
      // Requests that were waiting on an effect now answer, which leaves their connections idle.
      const closeIdle = setInterval(() => app.server.closeIdleConnections(), 20);
      const closeAll = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
      await closed;
      clearInterval(closeIdle);
      clearTimeout(closeAll);
      await slowChecks.stop();
    },
  };
}
