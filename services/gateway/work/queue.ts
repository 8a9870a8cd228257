// Hands ready runs to waiting workers, a tenant at a time, so that one tenant's backlog keeps no other waiting. What is
// here is only a hint: the claim in the tenant's lane decides.
import { type Lease, workLimits } from '#contracts/cognition';
import { PLATFORM } from '#infra/database/database';
import { repeat } from '#infra/repeat';
import type { Parts } from '../parts.ts';

const SWEEP_MS = 200;
const SWEEP_ROWS = 1000;
/** One worker is given no more at once, which spreads a burst among several. */
const BATCH = 64;

type Ready = [tenant: string, runId: string];

interface Waiter {
  worker: string;
  room: number;
  give(ready: Ready[]): void;
}

export class Queue {
  /** In the order of their turns. */
  readonly #ready = new Map<string, Set<string>>();
  readonly #waiters = new Set<Waiter>();
  readonly #claim: (tenant: string, runId: string) => Promise<Lease | undefined>;
  #isServing = false;
  readonly stop: () => Promise<void>;

  constructor(
    { db, log, lanes }: Pick<Parts, 'db' | 'log' | 'lanes'>,
    claim: (tenant: string, runId: string) => Promise<Lease | undefined>,
  ) {
    this.#claim = (tenant, runId) =>
      claim(tenant, runId).catch((err: unknown) => void log.warn({ err, tenant, runId }, 'a run could not be claimed'));
    lanes.news.onReady = (tenant, runId) => this.#add(tenant, runId);
    // For what another gateway made ready, and for leases and rests that have ended.
    this.stop = repeat(SWEEP_MS, log, async () => {
      if (this.#waiters.size === 0) return;
      const rows = await db.query<{ tenant: string; id: string }>(
        PLATFORM,
        `select tenant, id from gateway.jobs where at <= $1
         order by row_number() over (partition by tenant order by at) limit $2`,
        [db.now(), SWEEP_ROWS],
      );
      for (const { tenant, id } of rows) this.#add(tenant, id);
    });
  }

  /** Answers as soon as there is a run to give, and with none when the wait is over. */
  async take(worker: string, room: number): Promise<Lease[]> {
    const ready = await new Promise<Ready[]>((resolve) => {
      const timer = setTimeout(() => waiter.give([]), workLimits.claimWaitMs);
      const waiter: Waiter = {
        worker,
        room: Math.min(room, BATCH),
        give: (given) => {
          clearTimeout(timer);
          this.#waiters.delete(waiter);
          resolve(given);
        },
      };
      this.#waiters.add(waiter);
      this.#serveSoon();
    });
    const leases = await Promise.all(ready.map(([tenant, runId]) => this.#claim(tenant, runId)));
    return leases.filter((lease) => lease !== undefined);
  }

  /** Ends the wait of one worker, or of all. */
  dismiss(worker?: string): void {
    for (const waiter of this.#waiters) if (waiter.worker === (worker ?? waiter.worker)) waiter.give([]);
  }

  #add(tenant: string, runId: string): void {
    const runs = this.#ready.get(tenant) ?? new Set();
    if (runs.size < SWEEP_ROWS) this.#ready.set(tenant, runs.add(runId));
    this.#serveSoon();
  }

  /** Not at once, so that the runs of one commit go together. */
  #serveSoon(): void {
    if (this.#isServing) return;
    this.#isServing = true;
    queueMicrotask(() => {
      this.#isServing = false;
      for (const waiter of this.#waiters) if (this.#ready.size > 0) waiter.give(this.#next(waiter.room));
    });
  }

  #next(count: number): Ready[] {
    const taken: Ready[] = [];
    // A tenant that has had its turn goes to the back, where this loop comes to it again.
    for (const [tenant, runs] of this.#ready) {
      if (taken.length === count) break;
      const [runId] = runs;
      runs.delete(runId as string);
      taken.push([tenant, runId as string]);
      this.#ready.delete(tenant);
      if (runs.size > 0) this.#ready.set(tenant, runs);
    }
    return taken;
  }
}
