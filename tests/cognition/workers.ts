import { onTestFinished } from 'vitest';
import { launch } from '../../host/all-in-one.ts';
import { startCognition } from '../../services/cognition/index.ts';

/**
 * A worker whose line to a run can be cut. `cut(name, request)` sees each call that has a token, and may answer `before`
 * or `after`: the call is then not sent, or is sent and never answered. Nothing more is heard under that token, as if its
 * process had been killed, and the run's lease is made to end now rather than waited for.
 */
export async function startWorker(sluice, { cut, ...options } = {}) {
  const dead = new Set();
  const tokens = [];
  const running = await launch(sluice.platform, 'cognition', ({ bus, log }) => {
    async function call(name, request, callOptions) {
      const { token } = request;
      if (name === 'gateway.renew') request.tokens = request.tokens.filter((held) => !dead.has(held));
      if (token && !tokens.includes(token)) tokens.push(token);
      const when = token && !dead.has(token) && cut?.(name, request);
      if (when) dead.add(token);
      if (when === 'after') bus.call(name, request).catch(() => {});
      if (when) void Promise.resolve(worker.onCut?.(token)).then(() => endLease(sluice, token));
      const reply = dead.has(token) ? undefined : await bus.call(name, request, callOptions);
      if (!dead.has(token)) return reply;
      return name === 'gateway.release' ? {} : new Promise(() => {});
    }
    return startCognition({ bus: { call, notify: bus.notify.bind(bus) }, log }, options);
  });
  const worker = { tokens, dead, bus: running.ground.bus, stop: running.stop };
  onTestFinished(running.stop);
  return worker;
}

/** As another gateway's commit would, it moves the tenant's revision. */
export async function endLease(sluice, token) {
  const [tenant, runId] = token.split('/');
  await sluice.sql(
    `with moved as (update gateway.tenants set revision = revision + 1 where tenant = $1 returning tenant)
     update gateway.jobs set doc = doc || '{"at":0}' where tenant = (select tenant from moved) and id = $2`,
    [tenant, runId],
  );
}
