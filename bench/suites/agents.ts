// Sluice's own agents. A step is one model call and the one tool call that it asks for, and both answer at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { type HostingSluice, hostingSluice, langGraph, type Runtime } from '../contenders/runtimes.ts';
import { type Measurement, quantile } from '../load.ts';
import { type Finding, ratio, type Suite } from '../report.ts';
import { type Job, startWorld, type World } from '../scripted-world.ts';
import { cpuMsOf, megabytesOf } from '../usage.ts';

const STEPS = 10;
const CLIENTS = 32;
const LONG_STEPS = 200;
const AT_ONCE = 500;
const CANCELS = 30;
/** How many steps around the one in question are timed. */
const SPAN = 8;
const SETTLE_MS = 600;

function gapsOf({ turns }: Job): number[] {
  return turns.slice(1).map((at, step) => at - (turns[step] as number));
}

/** Each client runs one job after another. */
async function measure(world: World, runtime: Runtime, clients: number, seconds: number): Promise<Measurement> {
  await sleep(SETTLE_MS);
  const [startedAt, cpuBefore, callsBefore] = [performance.now(), cpuMsOf(runtime.pids), world.toolCalls()];
  const jobs: Job[] = [];
  await Promise.all(
    Array.from({ length: clients }, async () => {
      while (performance.now() - startedAt < 1000 * seconds) {
        const job = world.newJob({ steps: STEPS });
        jobs.push(job);
        await runtime.run(job);
      }
    }),
  );
  const gaps = jobs.flatMap(gapsOf);
  const steps = jobs.length * STEPS;
  if (gaps.length !== steps || world.toolCalls() - callsBefore !== steps)
    throw new Error('A call was repeated or lost.');
  return {
    perSecond: (1000 * steps) / (performance.now() - startedAt),
    medianMs: quantile(gaps, 0.5),
    p99Ms: quantile(gaps, 0.99),
    cpuMicros: (1000 * (cpuMsOf(runtime.pids) - cpuBefore)) / steps,
  };
}

/** The early steps are those of a run that continues a long one, so that their context is as large as the late ones'. */
async function depth(world: World, sluice: HostingSluice, rounds: number): Promise<Finding[]> {
  const early: number[] = [];
  const late: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const long = world.newJob({ steps: LONG_STEPS });
    await sluice.run(long);
    late.push(...gapsOf(long).slice(-SPAN));
    const next = world.newJob({ steps: SPAN + 1 });
    await sluice.run(next, await sluice.run(world.newJob({ steps: LONG_STEPS - SPAN - 2 })));
    early.push(...gapsOf(next).slice(1));
  }
  const [earlyMs, lateMs] = [quantile(early, 0.5), quantile(late, 0.5)];
  return [
    { name: `Step 2, with ${LONG_STEPS} steps of context`, value: earlyMs, unit: ' ms' },
    { name: `Step ${LONG_STEPS}, with the same context`, value: lateMs, unit: ' ms' },
    ratio(`Step ${LONG_STEPS} against step 2`, lateMs, earlyMs, { atMost: 1.1 }),
  ];
}

/** No model call is answered until every run has made its first. */
async function crowd(world: World, sluice: HostingSluice): Promise<Finding[]> {
  let letGo = (): void => {};
  const together = new Promise<void>((resolve) => {
    letGo = resolve;
  });
  let arrived = 0;
  const gate = (): Promise<void> => {
    if (++arrived === AT_ONCE) letGo();
    return together;
  };
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: AT_ONCE }, () => sluice.run(world.newJob({ steps: STEPS, gate }))));
  return [
    { name: `${AT_ONCE} runs at once, all done in`, value: (performance.now() - startedAt) / 1000, unit: ' s' },
    { name: 'Peak memory', value: megabytesOf(sluice.pids[0] as number, 'VmHWM'), unit: ' MB' },
  ];
}

async function cancels(world: World, { client }: HostingSluice): Promise<Finding[]> {
  const upstream: number[] = [];
  const follower: number[] = [];
  while (upstream.length < CANCELS) {
    const { request, answered, closed } = world.newJob({ steps: 0, hangs: true });
    const params = { runId: (await client.call('openRun', { body: { agent: 'support', request } })).id };
    const stream = (await client.send('followRun', { params, query: { text: true } })).text();
    await answered;
    await sleep(50);
    const askedAt = performance.now();
    await Promise.all([client.call('cancelRun', { params }), stream]);
    follower.push(performance.now() - askedAt);
    upstream.push((await closed) - askedAt);
  }
  const target = { atMost: 200 };
  return [
    {
      name: `Cancel to the end of the model's stream, worst of ${CANCELS}`,
      value: Math.max(...upstream),
      unit: ' ms',
      target,
    },
    {
      name: `Cancel to the end of a follower's stream, worst of ${CANCELS}`,
      value: Math.max(...follower),
      unit: ' ms',
      target,
    },
  ];
}

export const agents: Suite = async (arena, { seconds, rounds }) => {
  const world = await startWorld();
  try {
    const [sluice, rival] = [await hostingSluice(arena, world), await langGraph(arena, world)];
    const loads: [string, Runtime, number][] = [
      [`Sluice, ${CLIENTS} runs`, sluice, CLIENTS],
      [`LangGraph, ${CLIENTS} runs`, rival, CLIENTS],
      ['Sluice, 1 run', sluice, 1],
      ['LangGraph, 1 run', rival, 1],
    ];
    for (const runtime of [sluice, rival]) await measure(world, runtime, CLIENTS, 2 * seconds);
    const samples = loads.map((): Measurement[] => []);
    for (let round = 0; round < rounds; round++) {
      for (const [at, [, runtime, clients]] of loads.entries()) {
        samples[at]?.push(await measure(world, runtime, clients, seconds));
      }
    }
    const medians = samples.map((all) => all.sort((a, b) => a.perSecond - b.perSecond)[rounds >> 1] as Measurement);
    const [many, rivalMany, one, rivalOne] = medians as [Measurement, Measurement, Measurement, Measurement];

    const findings = [
      ratio(`Steps/s against LangGraph, ${CLIENTS} runs`, many.perSecond, rivalMany.perSecond, { atLeast: 2 }),
      ratio('Steps/s against LangGraph, 1 run', one.perSecond, rivalOne.perSecond),
      { name: 'A whole step, with its two calls', value: one.medianMs, unit: ' ms', target: { atMost: 10 } },
      ...(await depth(world, sluice, rounds)),
      ...(await cancels(world, sluice)),
      ...(await crowd(world, sluice)),
    ];
    await sluice.audit();
    return {
      measurements: Object.fromEntries(loads.map(([name], at) => [name, medians[at] as Measurement])),
      findings,
    };
  } finally {
    world.close();
  }
};
