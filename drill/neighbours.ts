// What one tenant's bad day does to another's latency.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { packageFile } from '#infra/package-file';
import { measure } from '../bench/load.ts';
import type { Client } from '../clients/sdk/client.ts';
import type { Mesh } from '../scripts/mesh.ts';
import type { Flood } from './flood.ts';
import { addTenant, type Tenant, TOOL } from './tenant.ts';
import { type Payment, startUpstream } from './upstream.ts';

const QUIET_PER_SECOND = 100;
const RATE_LIMIT = 200;
const SECONDS = 10;
/** How long a neighbour misbehaves before measuring begins, and the pause after it has stopped. */
const SETTLE_MS = 4000;
const WARM_UP_SECONDS = 20;
const ROUNDS = 3;

function bodyOf(answer: Payment['answer']): string {
  return JSON.stringify({ tool: TOOL, args: { name: 'neighbour', amount: 1, delayMs: 0, answer } });
}

async function agentTokens({ admins: [admin] }: Tenant, count: number): Promise<string[]> {
  return Promise.all(
    Array.from(
      { length: count },
      async () => (await (admin as Client).call('openRun', { body: { request: '' } })).token as string,
    ),
  );
}

/** Calls go out on a schedule, whether or not earlier ones have been answered, so a stall counts against all it delays. */
async function p99Of(pools: Pool[], token: string): Promise<number> {
  const start = performance.now();
  const latencies: Promise<number>[] = [];
  for (let index = 0; index < QUIET_PER_SECOND * SECONDS; index++) {
    await sleep(start + (index * 1000) / QUIET_PER_SECOND - performance.now());
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
    };
    const sentAt = performance.now();
    const answer = (pools[index % pools.length] as Pool).request({
      method: 'POST',
      path: '/v1/effects',
      headers,
      body: bodyOf('ok'),
    });
    latencies.push(
      answer.then(async ({ statusCode, body }) =>
        (await body.text()) && statusCode === 200 ? performance.now() - sentAt : Number.POSITIVE_INFINITY,
      ),
    );
  }
  return (await Promise.all(latencies)).sort((a, b) => a - b)[Math.floor(latencies.length * 0.99)] as number;
}

export interface Neighbourhood {
  name: string;
  p99Ms: number;
  /** What the neighbour managed to send, and was answered, each second. */
  sent: number;
  answered: number;
}

/** The quiet tenant's p99 alone, and then beside each kind of neighbour: medians of rounds that alternate. */
export async function measureNeighbours(mesh: Mesh): Promise<Neighbourhood[]> {
  const urls = mesh.gatewayUrls;
  const pools = urls.map((url) => new Pool(url));
  const upstream = await startUpstream();
  const [quiet = ''] = await agentTokens(await addTenant(mesh, 'quiet', upstream.url), 1);
  const pace = [{ window: '1s', max: RATE_LIMIT }];
  const scenarios = [
    { name: 'alone', perSecond: 0, body: '' },
    { name: `beside one at ten times its limit of ${RATE_LIMIT}/s`, perSecond: 10 * RATE_LIMIT, body: bodyOf('ok') },
    { name: 'beside one whose upstream hangs', perSecond: RATE_LIMIT, body: bodyOf('hang') },
  ];

  const rounds: Neighbourhood[] = [];
  // Processes that have just started run their code slowly.
  const requests = [{ path: '/v1/effects', body: Buffer.from(bodyOf('ok')), status: 200 }];
  await Promise.all(
    urls.map((url) => measure({ url, pids: [], tokens: [quiet], clients: 8, requests }, WARM_UP_SECONDS)),
  );
  for (let round = 0; round < ROUNDS; round++) {
    for (const { name, ...load } of scenarios) {
      const theirs = await startUpstream();
      const tokens = await agentTokens(await addTenant(mesh, `noisy-${rounds.length}`, theirs.url, pace), 4);
      const flood = fork(packageFile('drill/flood.ts'), [JSON.stringify({ urls, tokens, ...load } satisfies Flood)]);
      const counts = async (): Promise<{ sent: number; answered: number }> =>
        flood.send('') && (await once(flood, 'message'))[0];
      await sleep(SETTLE_MS);
      const [before, p99Ms, after] = [await counts(), await p99Of(pools, quiet), await counts()];
      rounds.push({
        name,
        p99Ms,
        sent: (after.sent - before.sent) / SECONDS,
        answered: (after.answered - before.answered) / SECONDS,
      });
      flood.disconnect();
      theirs.close();
      await sleep(SETTLE_MS);
    }
  }
  upstream.close();
  await Promise.all(pools.map((pool) => pool.close()));
  return scenarios.map(
    ({ name }) =>
      rounds.filter((round) => round.name === name).sort((a, b) => a.p99Ms - b.p99Ms)[ROUNDS >> 1] as Neighbourhood,
  );
}
