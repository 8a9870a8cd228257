import { setImmediate as nextTurn } from 'node:timers/promises';
import { limits } from '#contracts/limits';
import { Problem } from '#contracts/problems';

/** Lets costly work through one piece per turn of the event loop, so that cheap work passes in between. */
export class SlowLane {
  #last: Promise<void> = Promise.resolve();

  /** Rejects if the turn comes after the caller has stopped waiting, which is what bounds the queue. */
  async turn(): Promise<void> {
    const deadline = performance.now() + limits.policyTimeoutMs;
    this.#last = this.#last.then(() => nextTurn());
    await this.#last;
    if (performance.now() > deadline) {
      throw new Problem('overloaded', 'Too many costly policy decisions are waiting.', { retryAfterSeconds: 1 });
    }
  }
}
