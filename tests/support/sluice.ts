import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { openPlatform } from '#infra/platform';
import { answering, launch, operatorToken } from '../../host/all-in-one.ts';
import { startCognition } from '../../services/cognition/index.ts';
import { startGateway } from '../../services/gateway/index.ts';
import { createTenant } from './api.ts';
import { freshBackend } from './backend.ts';

/**
 * Every service, for the tests of one file, on the back end under test. Each can be stopped and started alone.
 * `network` is a resolver and a dialler for the executor.
 */
export function useSluice({ leaseMs, env, worker = true, network = [] } = {}) {
  const executor = (ground) => answering.executor(ground, ...network);
  const starts = { ...answering, executor, cognition: startCognition };
  const running = new Map();
  const gateway = (options) =>
    launch(sluice.platform, 'gateway', (ground) =>
      startGateway(ground, { host: '127.0.0.1', port: 0, leaseMs, ...options }),
    );

  async function start(name) {
    if (running.has(name)) return;
    running.set(name, await (name === 'gateway' ? gateway() : launch(sluice.platform, name, starts[name])));
    if (name === 'gateway') sluice.url = running.get(name).url;
  }

  async function stop(name) {
    const service = running.get(name);
    running.delete(name);
    await service?.stop();
  }

  const sluice = {
    start,
    groundOf: (name) => running.get(name).ground,

    /** Until `start`, or the end of the test. */
    async stop(...names) {
      onTestFinished(() => Promise.all(names.map(start)));
      await Promise.all(names.map(stop));
    },

    async restart(name) {
      await stop(name);
      await start(name);
    },

    /** Another gateway, with its own memory, on the same database and bus, until the end of the test. */
    async secondGateway(options) {
      const second = await gateway(options);
      onTestFinished(second.stop);
      return second;
    },

    /** SQL as the database's superuser. */
    sql: async (text, values) => (await sluice.platform.server.pool.query(text, values)).rows,

    /** Its ledger must verify at the end of the test, whatever the test did. */
    async tenant(options) {
      const tenant = await createTenant(sluice, options);
      onTestFinished(async ({ task }) => {
        if (task.result.state === 'pass' && !options?.unverified) await tenant.events();
      });
      return tenant;
    },
  };

  beforeAll(async () => {
    sluice.backend = await freshBackend();
    Object.assign(sluice.backend.env, env);
    sluice.platform = await openPlatform(sluice.backend);
    await Promise.all(Object.keys(answering).map(start));
    await start('gateway');
    if (worker) await start('cognition');
    sluice.operatorToken = (await operatorToken(sluice.groundOf('gateway'))).token;
  });
  afterAll(async () => {
    await stop('cognition');
    await stop('gateway');
    await Promise.all(Object.keys(answering).map(stop));
    await sluice.platform.close();
  });
  return sluice;
}
