import type { EventOf } from '#contracts/events';
import { unbound } from './broken.ts';
import { type Run, rootOf } from './runs.ts';

/** The life of each allowance: granted once, and then cited only by calls to its tool, in its run tree, while it lasts. */
export class Allowances {
  /** By the root run that they cover, until it is sealed. */
  readonly #granted = new Map<string, Map<string, EventOf<'allowance.granted'> & { withdrawn?: true }>>();

  grant(event: EventOf<'allowance.granted'>): void {
    const { runId, allowanceId } = event;
    const ofRun = this.#granted.get(runId) ?? new Map();
    if (ofRun.has(allowanceId)) throw unbound(`allowance ${allowanceId} is granted twice`);
    this.#granted.set(runId, ofRun.set(allowanceId, { ...event }));
  }

  withdraw({ runId, allowanceId }: EventOf<'allowance.withdrawn'>): void {
    const allowance = this.#granted.get(runId)?.get(allowanceId);
    if (!allowance) throw unbound(`allowance ${allowanceId} is withdrawn but was never granted in run ${runId}`);
    allowance.withdrawn = true;
  }

  cite({ effectId, allowanceId, tool, toolHash, time }: EventOf<'effect.admitted'>, run: Run): void {
    // Told only of a child, the story cannot see what its root was allowed.
    if (allowanceId === undefined || rootOf(run).isChild) return;
    const allowance = this.#granted.get(rootOf(run).id)?.get(allowanceId);
    const admitted = `effect ${effectId} is admitted under allowance ${allowanceId}`;
    if (!allowance) throw unbound(`${admitted}, which was never granted for its run`);
    if (allowance.withdrawn) throw unbound(`${admitted}, which was withdrawn`);
    if (!(Date.parse(time) < Date.parse(allowance.expiresAt))) throw unbound(`${admitted}, which had expired`);
    if (allowance.tool !== tool || allowance.toolHash !== toolHash) {
      throw unbound(`${admitted}, which is for another tool or definition`);
    }
  }

  forget(runId: string): void {
    this.#granted.delete(runId);
  }
}
