// `npm run bench`: governed effects on real Postgres and NATS, with every guarantee on and default settings.
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { table } from '../clients/cli/output.ts';
import { startServers } from '../scripts/servers.ts';
import { type Measurement, measure } from './load.ts';
import { startSluice } from './sluice.ts';
import { startUpstream } from './upstream.ts';

const { values: options } = parseArgs({
  options: {
    seconds: { type: 'string', default: '5' },
    rounds: { type: 'string', default: '3' },
    only: { type: 'string', default: '' },
    embedded: { type: 'boolean', default: false },
  },
});

const scenarios = [
  { name: '64 clients, 1 tenant', clients: 64, tenants: 1, argumentBytes: 100, amount: 20, status: 200 },
  { name: '64 clients, 16 tenants', clients: 64, tenants: 16, argumentBytes: 100, amount: 20, status: 200 },
  { name: '1 client', clients: 1, tenants: 1, argumentBytes: 100, amount: 20, status: 200 },
  { name: '64 clients, denied', clients: 64, tenants: 1, argumentBytes: 100, amount: 9000, status: 403 },
  { name: '8 clients, 100 kB arguments', clients: 8, tenants: 1, argumentBytes: 100_000, amount: 20, status: 200 },
].filter(({ name }) => name.includes(options.only));

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}

const servers = options.embedded ? undefined : await startServers();
const upstream = await startUpstream();
const sluice = await startSluice(servers?.env ?? {}).catch(async (error: unknown) => {
  await servers?.stop();
  throw error;
});
try {
  const tokens = await Promise.all(
    Array.from({ length: 16 }, (_, index) => sluice.addTenant(`bench-${index}`, upstream.url)),
  );
  const rounds: Measurement[][] = scenarios.map(() => []);
  // Round 0 warms up. Scenarios alternate, so that a noisy spell does not fall on one alone.
  for (let round = 0; round <= Number(options.rounds); round++) {
    for (const [index, { clients, tenants, argumentBytes, amount, status }] of scenarios.entries()) {
      const args = { amount, currency: 'EUR', to: 'customer@example.com', note: 'x'.repeat(argumentBytes - 68) };
      const load = {
        url: sluice.url,
        tokens: tokens.slice(0, tenants),
        clients,
        body: JSON.stringify({ tool: 'shop.refund', args }),
        status,
      };
      const measurement = await measure(load, Number(options.seconds));
      if (round > 0) rounds[index]?.push(measurement);
    }
  }

  const admitted = await sluice.audit();
  if (admitted !== upstream.calls()) {
    throw new Error(`The ledgers hold ${admitted} admissions, and the upstream had ${upstream.calls()} calls.`);
  }

  const rows = scenarios.map(({ name }, index) => {
    const of = (figure: keyof Measurement): number =>
      median(rounds[index]?.map((measurement) => measurement[figure]) ?? []);
    return [name, of('perSecond').toFixed(0), of('medianMs').toFixed(2), of('p99Ms').toFixed(2)];
  });
  console.log(
    `${options.embedded ? 'Embedded' : 'Postgres and NATS'}; ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
  );
  console.log(`Medians of ${options.rounds} rounds of ${options.seconds} s\n`);
  console.log(table(['', 'effects/s', 'median ms', 'p99 ms'], rows).join('\n'));
  console.log(`\nEvery ledger verifies, and their ${admitted} admissions equal the upstream's count.`);
} finally {
  await sluice.stop();
  upstream.close();
  await servers?.stop();
}
