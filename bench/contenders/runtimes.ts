// Two agent runtimes behind one interface. Each fails the benchmark unless every run ends with the scripted answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { packageFile } from '#infra/package-file';
import type { Client } from '../../clients/sdk/client.ts';
import { Child } from '../../scripts/child.ts';
import { freePort } from '../../scripts/servers.ts';
import { verifyEvidence } from '../../services/evidence/verify/index.ts';
import { agentTenant } from '../agent-workload.ts';
import type { Arena } from '../arena.ts';
import type { Job, World } from '../scripted-world.ts';

const POLL_MS = 10;

export interface Runtime {
  pids: number[];
  run(job: Job): Promise<unknown>;
}

export interface HostingSluice extends Runtime {
  client: Client;
  /** Gives the run's id. */
  run(job: Job, continues?: string): Promise<string>;
  audit(): Promise<void>;
}

function requireDone(output: unknown): void {
  if (output !== 'Done.') throw new Error(`A run ended with ${JSON.stringify(output)}.`);
}

export async function hostingSluice(arena: Arena, world: World): Promise<HostingSluice> {
  const { operator, pids } = await arena.sluice();
  const tenant = 'agents';
  await operator.call('applyTenant', { params: { tenant }, body: agentTenant(tenant, world.url) });
  const client = operator.with({ tenant });
  return {
    pids,
    client,
    async run({ request, answered }, continues) {
      const { id: runId } = await client.call('openRun', { body: { agent: 'support', request, continues } });
      while (true) {
        // The wait is bounded so that a run which fails is noticed.
        await Promise.race([answered, sleep(5000, undefined, { ref: false })]);
        await sleep(POLL_MS);
        const { sealedAt, output, failure } = await client.call('getRun', { params: { runId } });
        if (!sealedAt) continue;
        requireDone(failure ?? output);
        return runId;
      }
    },
    async audit() {
      const { key } = await client.call('getCheckpoint');
      const bundle = (await client.send('exportEvidence')).body as AsyncIterable<Uint8Array>;
      const result = await verifyEvidence(bundle, { key });
      if (!result.sound) throw new Error(`The ledger is not sound: ${result.fault}`);
    },
  };
}

export function langGraph(arena: Arena, world: World): Promise<Runtime> {
  return arena.enter(async (DATABASE_URL) => {
    const port = await freePort();
    const source = packageFile('bench/contenders/langgraph-server.ts');
    const server = new Child({
      name: 'langgraph',
      command: [process.execPath, '--import', import.meta.resolve('tsx'), source],
      env: { PORT: `${port}`, WORLD_URL: world.url, DATABASE_URL },
      ready: /is ready/,
    });
    await server.start();
    const url = `http://127.0.0.1:${port}`;
    const pool = new Pool(url);
    const headers = { 'content-type': 'application/json' };
    return {
      url,
      pids: [server.pid],
      async run({ request }: Job) {
        const { body } = await pool.request({
          method: 'POST',
          path: '/runs',
          headers,
          body: JSON.stringify({ request }),
        });
        requireDone(((await body.json()) as { output: unknown }).output);
      },
      // Its calls go to the scripted world, whose count the suite checks itself.
      addTenants: async () => [],
      upstreamCalls: () => 0,
      stop: () => pool.destroy().then(() => server.kill()),
    };
  });
}
