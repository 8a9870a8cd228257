import { setTimeout as sleep } from 'node:timers/promises';
import type { InputOf } from '#contracts/operations';
import { Database } from '#infra/database/database';
import { connectPostgres } from '#infra/database/postgres';
import { createLogger } from '#infra/log';
import type { Client } from '../../clients/sdk/client.ts';
import { BLOCK_EVENTS } from '../../services/evidence/blocks.ts';
import { commit } from '../../tests/evidence/intake.ts';
import { startSluice } from '../contenders/sluice.ts';
import type { Finding, Suite } from '../report.ts';
import { FREQUENT_SUBJECT, type Plan, variedLedger } from '../varied-ledger.ts';

const TENANT = 'year';
const DAY_MS = 86_400_000;
/** Just short of a whole block, so that each page has as much as it can to read from the intake. */
const EVENTS = Math.ceil(Number(process.env.SLUICE_BENCH_EVENTS ?? 1e6) / BLOCK_EVENTS + 1) * BLOCK_EVENTS - 1;
const TRIES = 5;

/** Writes past the gateway, which cannot record anything more in this ledger. Ends once all is signed and indexed. */
async function fill(databaseUrl: string, plan: Plan): Promise<void> {
  const server = await connectPostgres(databaseUrl, createLogger('silent'));
  const [gateway, evidence] = [new Database(server, 'gateway'), new Database(server, 'evidence')];
  const lines: string[] = [];
  for (const line of variedLedger(plan)) if (lines.push(line) === 5000) await commit(gateway, TENANT, lines.splice(0));
  if (lines.length > 0) await commit(gateway, TENANT, lines);
  const done = 'select from evidence.indexed, evidence.folded where indexed.size > $1 and folded.size = $2';
  while ((await evidence.query(TENANT, done, [EVENTS - BLOCK_EVENTS, EVENTS])).length === 0) await sleep(200);
  await server.close();
}

function pagesOf(client: Client, plan: Plan): Record<string, () => Promise<unknown>> {
  const day = (days: number): string => new Date(plan.startMs + days * DAY_MS).toISOString();
  const month = { from: day(60), to: day(90) };
  const searches: Record<string, InputOf<'listEvents'>['query']> = {
    Everything: {},
    'A month': month,
    'A page in the middle': { tool: 'shop.order', cursor: `${EVENTS >> 1}` },
    'A long run': { runId: plan.longRunId },
    'A short run': { runId: plan.shortRunId },
    'A common subject': { subjectHash: FREQUENT_SUBJECT },
    'A common person': { person: 'ana' },
    'A rare person': { person: 'zoë' },
    Nobody: { person: 'nobody' },
    'A common tool': { tool: 'shop.order' },
    'A rare tool': { tool: 'shop.close' },
    'A rare verdict': { verdict: 'unknown' },
    'A common type': { type: 'effect.settled' },
    'A rare type': { type: 'tenant.applied' },
    'Rare with common': { tool: 'tool.rare_7', verdict: 'denied', person: 'ana' },
    'A person and a tool in a month': { person: 'person-7', tool: 'shop.refund', ...month },
    'Two common values that never meet': { runId: plan.longRunId, tool: 'shop.refund' },
    'Six that never meet': {
      ...{ runId: plan.longRunId, subjectHash: FREQUENT_SUBJECT, person: 'ana', tool: 'shop.order' },
      ...{ type: 'effect.settled', verdict: 'admitted' },
    },
  };
  const orders = ['newest', 'oldest'] as const;
  return {
    ...Object.fromEntries(
      Object.entries(searches).flatMap(([name, query]) =>
        orders.map((order) => [
          `${name}, ${order} first`,
          () => client.call('listEvents', { query: { ...query, order } }),
        ]),
      ),
    ),
    'An event with its proof': () =>
      client.call('proveInclusion', { params: { seq: Math.floor(Math.random() * EVENTS) } }),
    'Figures of a day': () => client.call('getOverview', { query: { by: 'hour', last: 24, to: day(365) } }),
    'Figures of a year': () => client.call('getOverview', { query: { by: 'day', last: 365, to: day(365) } }),
  };
}

/** Every kind of evidence page, over HTTP, on a year's ledger of a million events. Each figure is the slowest of five. */
export const evidence: Suite = async (arena) => {
  let databaseUrl = '';
  const { operator } = await arena.enter((url) => {
    databaseUrl = url;
    return startSluice({ DATABASE_URL: url });
  });
  await operator.call('applyTenant', { params: { tenant: TENANT }, body: { tenant: TENANT } });
  const client = operator.with({ tenant: TENANT });
  const openRun = async (): Promise<string> => (await client.call('openRun', { body: { request: 'Work.' } })).id;
  const runs = { longRunId: await openRun(), shortRunId: await openRun() };
  const { size } = await client.call('getCheckpoint');
  const plan = { ...runs, firstSeq: size, count: EVENTS - size, startMs: Date.now(), spanMs: 365 * DAY_MS };
  await fill(databaseUrl, plan);

  const findings: Finding[] = [{ name: 'Events in the ledger', value: EVENTS, unit: '', target: { atLeast: 1e6 } }];
  for (const [name, read] of Object.entries(pagesOf(client, plan))) {
    const times: number[] = [];
    while (times.length < TRIES) {
      const start = performance.now();
      await read();
      times.push(performance.now() - start);
    }
    findings.push({ name, value: Math.max(...times), unit: ' ms', target: { atMost: 200 } });
  }
  return { measurements: {}, findings };
};
