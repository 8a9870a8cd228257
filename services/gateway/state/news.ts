// Word of this gateway's own commits, for those who would otherwise poll. Another gateway's commits make none, so a
// listener that must not miss them also looks for itself now and then.
import type { LiveText } from '#contracts/cognition';
import type { RunRow } from './rows.ts';
import type { TenantState } from './tenant-state.ts';

/** In place of a run's id: watches the whole tenant. */
export const EVERY_COMMIT = '';

/** One listener's line to one run. It must be closed. */
export class RunWatch {
  /** The run as this gateway last committed it, if it has since the watch began. */
  run: RunRow | undefined;
  onText?: (text: LiveText) => void;
  readonly close: () => void;
  #stirred = false;
  #wake: (() => void) | undefined;

  constructor(close: () => void) {
    this.close = close;
  }

  stir(): void {
    this.#stirred = true;
    this.#wake?.();
  }

  /** Waits, for at most this long, until there has been news since it last returned. Says whether there has. */
  async next(ms: number): Promise<boolean> {
    if (!this.#stirred) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, ms);
      });
      clearTimeout(timer);
    }
    const stirred = this.#stirred;
    this.#stirred = false;
    return stirred;
  }
}

export class News {
  readonly #watches = new Map<string, Map<string, Set<RunWatch>>>();
  /** Told of each hosted run that is now ready for a worker. */
  onReady?: (tenant: string, runId: string) => void;

  watch(tenant: string, runId: string): RunWatch {
    const runs = this.#watches.get(tenant) ?? new Map<string, Set<RunWatch>>();
    const watches = runs.get(runId) ?? new Set();
    const watch: RunWatch = new RunWatch(() => {
      if (watches.delete(watch) && watches.size === 0) runs.delete(runId);
      if (runs.size === 0 && this.#watches.get(tenant) === runs) this.#watches.delete(tenant);
    });
    this.#watches.set(tenant, runs.set(runId, watches.add(watch)));
    return watch;
  }

  /** For a state whose changes have just become durable. */
  committed({ tenant, runs, tables: { jobs }, now }: TenantState): void {
    for (const id of jobs.changed) if ((jobs.find(id)?.at ?? Infinity) <= now) this.onReady?.(tenant, id);
    const watched = this.#watches.get(tenant);
    if (!watched) return;
    for (const watch of watched.get(EVERY_COMMIT) ?? []) watch.stir();
    for (const id of runs.changed) {
      for (const watch of watched.get(id) ?? []) {
        watch.run = runs.find(id);
        watch.stir();
      }
    }
  }

  /** Word from a worker, which may have come by way of any gateway. */
  announce(tenant: string, runId: string, text?: LiveText): void {
    for (const watch of this.#watches.get(tenant)?.get(runId) ?? []) {
      if (text) watch.onText?.(text);
      else watch.stir();
    }
  }
}
