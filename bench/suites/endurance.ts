import { spawn } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { feedLimits } from '#contracts/feed';
import { packageFile } from '#infra/package-file';
import { loadOn } from '../contenders/contender.ts';
import { type Sluice, startSluiceMesh } from '../contenders/sluice.ts';
import { alternate, measure } from '../load.ts';
import { type Finding, ratio, type Suite } from '../report.ts';
import { megabytesOf } from '../usage.ts';
import { refunds } from '../workload.ts';

const MINUTES = 10;
/** How many events the timed period has. */
const STRETCH = 100_000;

/** Times the command that an auditor runs, from its start to its exit. */
async function timeVerifier({ operator }: Sluice): Promise<Finding[]> {
  const client = operator.with({ tenant: 'bench-0' });
  const folder = await mkdtemp(join(tmpdir(), 'sluice-bench-'));
  const file = join(folder, 'ledger.jsonl');
  const { key, size } = await client.call('getCheckpoint');
  const exportStart = performance.now();
  await pipeline((await client.send('exportEvidence')).body as AsyncIterable<Uint8Array>, createWriteStream(file));

  const start = performance.now();
  const verifier = spawn(process.execPath, [packageFile('dist/cli.js'), 'audit', 'verify', file, '--key', key], {
    stdio: 'ignore',
  });
  let peakMb = 0;
  for (; verifier.exitCode === null && verifier.signalCode === null; await sleep(50)) {
    peakMb = megabytesOf(verifier.pid as number, 'VmHWM') || peakMb;
  }
  const seconds = (performance.now() - start) / 1000;
  await rm(folder, { recursive: true });
  if (verifier.exitCode !== 0) throw new Error('The ledger did not verify.');
  return [
    { name: 'Events in the ledger', value: size, unit: '', target: { atLeast: 1e6 } },
    { name: 'Export', value: (1000 * size) / (start - exportStart), unit: ' events/s' },
    { name: 'sluice audit verify', value: size / seconds, unit: ' events/s', target: { atLeast: 100_000 } },
    { name: 'Its peak memory', value: peakMb, unit: ' MB', target: { atMost: 200 } },
  ];
}

/** Times what an auditor asks of a long ledger. Each export's cost follows what it holds, not the ledger's length. */
async function timeExports({ operator }: Sluice): Promise<Finding[]> {
  const client = operator.with({ tenant: 'bench-0' });
  const { size } = await client.call('getCheckpoint');
  const eventAt = async (seq: number): Promise<{ time: string }> =>
    (await client.call('listEvents', { query: { cursor: `${seq}`, limit: 1 } })).items[0] as { time: string };
  const middle = Math.floor(size / 2);
  const [from, to] = [(await eventAt(middle)).time, (await eventAt(middle + Math.min(STRETCH, middle) - 1)).time];

  async function rate(name: string, ask: () => Promise<Response>): Promise<Finding> {
    const start = performance.now();
    let lines = 0;
    for await (const chunk of (await ask()).body as AsyncIterable<Uint8Array>) {
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    }
    return { name, value: (1000 * lines) / (performance.now() - start), unit: ' events/s' };
  }
  const [run] = (await client.call('listRuns', { query: { limit: 1 } })).items;
  const query = { from, to, disclose: true };
  const batch = { cursor: `${middle}`, limit: feedLimits.maxEvents };
  return [
    await rate('Export of a period, with proofs and payloads', () => client.send('exportEvidence', { query })),
    await rate('The same as CSV', () => client.send('exportCsv', { query })),
    await rate('Feed, one batch from the middle', () => client.send('readFeed', { query: batch })),
    await rate('Receipt of the last run', () => client.send('getReceipt', { params: { runId: run?.id as string } })),
  ];
}

/** Ten minutes of full load on one tenant, and then what its long ledger costs. */
export const endurance: Suite = async (arena, pace) => {
  const [worn, fresh] = [await arena.sluice(), await arena.sluice()];
  const requests = refunds();
  const load = loadOn(worn, await worn.addTenants(1), requests);
  const megabytes: number[] = [];
  while (megabytes.length < MINUTES) {
    await measure(load, 60);
    megabytes.push(megabytesOf(worn.pids[0] as number));
  }
  const all = await alternate(
    { 'Long ledger': load, 'Empty ledger': loadOn(fresh, await fresh.addTenants(1), requests) },
    pace,
  );
  return {
    measurements: all,
    findings: [
      ...megabytes.map((value, index) => ({ name: `Memory after minute ${index + 1}`, value, unit: ' MB' })),
      ratio('Time per effect, long ledger against empty', all['Empty ledger'].perSecond, all['Long ledger'].perSecond, {
        atMost: 1.25,
      }),
      ...(await timeVerifier(worn)),
      ...(await timeExports(worn)),
    ],
  };
};

/** Each service of a mesh that has served a tenant, ten seconds later. */
export const idle: Suite = async (arena) => {
  const mesh = await arena.enter(startSluiceMesh);
  await measure(loadOn(mesh, await mesh.addTenants(1), refunds(), 1), 0.1);
  await sleep(10_000);
  return {
    measurements: {},
    findings: mesh.replicas.map(({ service, pid }) => ({
      name: service,
      value: megabytesOf(pid),
      unit: ' MB',
      target: { atMost: 150 },
    })),
  };
};
