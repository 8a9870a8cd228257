// Whether a run has anything to do. One that only waits, for a person, a child or the clock, gives its worker back.
import type { Line } from './line.ts';

type Reason = { effectId?: string; runId?: string; until?: number };

/** Says what a piece of work is idly waiting for, or with nothing that it no longer is. */
export type Idle = (reason?: Reason) => void;

export class Activity {
  readonly #line: Line;
  readonly #pieces = new Set<{ reason?: Reason }>();

  constructor(line: Line) {
    this.#line = line;
  }

  async during<Result>(work: (idle: Idle) => Promise<Result>): Promise<Result> {
    this.#line.signal.throwIfAborted();
    const piece: { reason?: Reason } = {};
    this.#pieces.add(piece);
    try {
      return await work((reason) => {
        piece.reason = reason;
        this.#restIfIdle();
      });
    } finally {
      this.#pieces.delete(piece);
    }
  }

  #restIfIdle(): void {
    const reasons = [...this.#pieces].flatMap(({ reason }) => reason ?? []);
    if (reasons.length < this.#pieces.size) return;
    const until = Math.min(...reasons.map((reason) => reason.until ?? Number.POSITIVE_INFINITY));
    void this.#line.release({
      effectIds: reasons.flatMap(({ effectId }) => effectId ?? []),
      runIds: reasons.flatMap(({ runId }) => runId ?? []),
      ms: Number.isFinite(until) ? Math.max(0, Math.ceil(until - Date.now())) : undefined,
    });
  }
}
