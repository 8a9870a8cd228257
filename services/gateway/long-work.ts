// Due work that takes many slices, such as an erasure. It runs beside the sweep, so it delays nothing that a run waits for.
import type { Logger } from '#infra/log';
import type { Lanes } from './state/lanes.ts';
import type { TenantState } from './state/tenant-state.ts';

/**
 * Does a bounded part of the work, and answers in how many milliseconds to go on, or nothing if that was the last. It
 * must be safe to repeat, and to run on two gateways at once.
 */
export type Slice = () => Promise<number | undefined>;

export class LongWork {
  readonly #lanes: Lanes;
  readonly #leaseMs: number;
  readonly #log: Logger;
  readonly #running = new Set<string>();
  #stopped = false;

  constructor(lanes: Lanes, leaseMs: number, log: Logger) {
    this.#lanes = lanes;
    this.#leaseMs = leaseMs;
    this.#log = log;
  }

  /** For a row of due work that this gateway has claimed. */
  start(tenant: string, id: string, slice: Slice): void {
    const name = `${tenant} ${id}`;
    if (this.#running.has(name)) return;
    this.#running.add(name);
    void this.#work(tenant, id, slice)
      .catch((err: unknown) => this.#log.warn({ err, tenant, id }, 'due work failed and will be tried again'))
      .finally(() => this.#running.delete(name));
  }

  /** A slice in progress is not waited for. If it is cut short, its lease lapses and it is done again. */
  stop(): void {
    this.#stopped = true;
  }

  async #work(tenant: string, id: string, slice: Slice): Promise<void> {
    const putOff = (ms: number): Promise<number> =>
      this.#lanes.run(tenant, (state) => state.tables.due.put({ id, at: state.now + ms }).at, { urgent: true });
    while (!this.#stopped) {
      const leaseEnd = await putOff(this.#leaseMs);
      const pauseMs = await slice();
      if (pauseMs === undefined) return this.#lanes.run(tenant, (state) => finish(state, id, leaseEnd));
      if (pauseMs > 0) return void (await putOff(pauseMs));
    }
  }
}

/** A row that has moved since the last slice began was woken meanwhile, perhaps for work that the slice did not see. */
function finish({ tables: { due } }: TenantState, id: string, leaseEnd: number): void {
  if (due.find(id)?.at === leaseEnd) due.delete(id);
}
