// Retention is due work. A sweep keeps its place only in memory: all that it does is safe to repeat, and the runs that it
// has finished with are marked, so after a crash the next one has little to do again.
import { durationMs } from '#contracts/shapes';
import { timestampOf } from '#contracts/time';
import { erasePayloads, forgetErased } from '../erasure/payloads.ts';
import type { Slice } from '../long-work.ts';
import type { Parts } from '../parts.ts';
import { periodInForce } from './period.ts';
import { sweepRuns } from './runs.ts';
import { sweepConfiguration, sweepFileNames } from './tenant.ts';

const SWEEP_EVERY_MS = 3_600_000;

type Needs = Pick<Parts, 'bus' | 'db' | 'lanes'>;

export interface Sweep extends Needs {
  tenant: string;
  /** What is older than this has had its time. */
  beforeMs: number;
}

/** Each batch is the events whose payloads are to go. They have gone by the time that the next is asked for. */
export type Batches = AsyncGenerator<number[], void>;

async function* batchesOf(sweep: Sweep): Batches {
  yield* sweepRuns(sweep);
  yield* sweepFileNames(sweep);
  yield* sweepConfiguration(sweep);
}

/** The record comes first, so a crash may count a payload twice, and cannot leave one uncounted. */
async function erase({ db, lanes, tenant, beforeMs }: Sweep, period: string, batch: number[]): Promise<void> {
  const text = `select seq from gateway.payloads where seq = any($1::bigint[]) and key <> ''`;
  const seqs = (await db.query<{ seq: number }>(tenant, text, [batch])).map(({ seq }) => seq);
  if (seqs.length === 0) return;
  await lanes.run(tenant, (state) =>
    state.record({ type: 'retention.applied', period, before: timestampOf(beforeMs), payloads: seqs.length }),
  );
  await erasePayloads(db, tenant, seqs);
  await lanes.run(tenant, forgetErased);
}

/** One sweep, a batch to a slice. It starts again if the period changes, and waits while the tenant is suspended. */
export function retentionSweep(needs: Needs, tenant: string): Slice {
  let begun: { period: string; sweep: Sweep; batches: Batches } | undefined;

  return async () => {
    const { period, now, suspended } = await needs.lanes.run(tenant, (state) => ({
      period: periodInForce(state),
      now: state.now,
      suspended: state.head.suspended,
    }));
    if (period === undefined) return undefined;
    const pauseMs = Math.min(SWEEP_EVERY_MS, durationMs(period));
    if (suspended) return pauseMs;

    if (begun?.period !== period) {
      const sweep = { ...needs, tenant, beforeMs: Math.max(0, now - durationMs(period)) };
      begun = { period, sweep, batches: batchesOf(sweep) };
    }
    const { value: batch } = await begun.batches.next();
    if (!batch) return pauseMs;
    await erase(begun.sweep, period, batch);
    return 0;
  };
}
