// `npm run drill`: a real mesh under load while its processes are killed and paused. The upstream's log is the judge.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Mesh, startMesh } from '../scripts/mesh.ts';
import { cancelsAlone, inflict, planFaults, untilServing } from './faults.ts';
import { judge } from './judge.ts';
import { measureNeighbours } from './neighbours.ts';
import { Random } from './random.ts';
import { addTenant } from './tenant.ts';
import { Traffic } from './traffic.ts';
import { startUpstream } from './upstream.ts';

const RECOVERY_MS = 5000;
const NEIGHBOUR_FACTOR = 2;
const CLIENTS = 9;

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    /** 1,000 effects, one fault for each kind of process, and nothing that depends on how fast the machine is. */
    short: { type: 'boolean', default: false },
    only: { type: 'string' },
  },
});

function report(met: boolean, line: string): void {
  console.log(`${met ? 'ok  ' : 'MISS'}  ${line}`);
  if (!met) process.exitCode = 1;
}

function note(line: string): void {
  console.log(`      ${line}`);
}

async function underFaults(mesh: Mesh): Promise<void> {
  const upstream = await startUpstream();
  const tenants = await Promise.all(['first', 'second', 'third'].map((name) => addTenant(mesh, name, upstream.url)));
  const probed = await addTenant(mesh, 'probed', upstream.url);
  await untilServing(probed);

  const random = new Random(options.seed);
  const faults = planFaults(mesh, random, options.short);
  const traffic = new Traffic();
  const goOn = (): boolean => faults.length > 0 || traffic.attempted.length < (options.short ? 1000 : 10_000);
  const clients = Array.from({ length: CLIENTS }, (_, index) =>
    traffic.work(
      tenants[index % tenants.length] as typeof probed,
      new Random(`${options.seed}/${index}`),
      `client-${index}`,
      goOn,
    ),
  );
  const inflictAll = async (): Promise<void> => {
    for (let [fault] = faults; fault; faults.shift(), [fault] = faults) {
      await sleep(random.between(500, 1500));
      const backMs = await inflict(fault, probed);
      const line = `${fault.target.name} ${fault.kind} for ${fault.forMs} ms; service was back in ${backMs} ms`;
      if (options.short) note(line);
      else report(backMs <= RECOVERY_MS, line);
    }
  };
  await Promise.all([inflictAll(), traffic.host(probed, goOn), ...clients]);

  const { breaches, states } = await judge([...tenants, probed], traffic, upstream.log, mesh.databaseUrl);
  const decided = traffic.attempted.filter((attempt) => attempt.decided).length;
  note(
    `${traffic.attempted.length} effects ${JSON.stringify(states)}, ${traffic.retries} retries, ${decided} decisions, ${traffic.cancelled.size} cancels`,
  );
  const completed = [...traffic.hosted.values()].filter((state) => state === 'COMPLETED').length;
  note(`${traffic.hosted.size} hosted runs, of which ${completed} completed`);
  report(
    (states.SUCCEEDED ?? 0) > traffic.attempted.length / 3 &&
      decided > 0 &&
      traffic.cancelled.size > 0 &&
      completed > 0,
    'the traffic did real work',
  );
  for (const [name, times] of Object.entries(breaches)) {
    report(times.length === 0, `${times.length} ${name} ${times.slice(0, 5).join(' ')}`.trimEnd());
  }
  report(await cancelsAlone(mesh, probed), 'a cancel works with only one gateway and Postgres up');
  upstream.close();
}

async function besideNeighbours(mesh: Mesh): Promise<void> {
  const [alone, ...others] = await measureNeighbours(mesh);
  note(`p99 of a tenant at 100/s, alone: ${alone?.p99Ms.toFixed(1)} ms`);
  for (const { name, p99Ms, sent, answered } of others) {
    const factor = p99Ms / (alone?.p99Ms ?? 0);
    report(
      factor < NEIGHBOUR_FACTOR,
      `${name}: ${p99Ms.toFixed(1)} ms, ${factor.toFixed(2)}× (it sent ${sent.toFixed(0)}/s and was answered ${answered.toFixed(0)}/s)`,
    );
  }
}

console.log(`Seed ${options.seed}; two gateways and two executors`);
const mesh = await startMesh({ gateways: 2, executors: 2 });
try {
  if (options.only !== 'neighbours') await underFaults(mesh);
  if (options.only !== 'faults' && !options.short) await besideNeighbours(mesh);
} catch (error) {
  for (const child of mesh.processes) console.error(`--- ${child.name}\n${child.log.slice(-1500)}`);
  throw error;
} finally {
  await mesh.stop();
}
