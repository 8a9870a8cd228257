import type { EventOf } from '#contracts/events';
import { SYSTEM } from '#contracts/tokens';
import { broken } from './broken.ts';
import { IdTable } from './id-table.ts';
import type { Run } from './runs.ts';

type Sequel = EventOf<'effect.resent' | 'effect.settled' | 'effect.resolved'>;

interface Admission {
  run: Run;
  tool: string;
  idempotent: boolean;
  /** `ruled out` is a person's word that it failed, which a late outcome may still correct. */
  state: 'admitted' | 'unknown' | 'ruled out';
}

/** The life of each effect: admitted once, settled once, and resolved once if its outcome was unknown. */
export class Effects {
  /** Those whose outcome is not known yet. */
  readonly #live = new Map<string, Admission>();
  /** Every id that was parked or admitted. */
  readonly #ids = new IdTable();

  get withoutOutcome(): number {
    return [...this.#live.values()].filter(({ state }) => state !== 'ruled out').length;
  }

  /** An id is taken once: when its effect is parked, or else when it is admitted. */
  take({ type, effectId }: EventOf<'effect.parked' | 'effect.admitted'>): void {
    if (this.#ids.has(effectId)) throw broken('AtMostOnce', `${type} uses the id of an earlier effect, ${effectId}`);
    this.#ids.set(effectId);
  }

  admit({ effectId, tool, idempotent }: EventOf<'effect.admitted'>, run: Run): void {
    this.#live.set(effectId, { run, tool, idempotent, state: 'admitted' });
    run.unsettledEffects++;
  }

  resend(event: EventOf<'effect.resent'>): void {
    const admission = this.#admissionOf(event);
    const resent = `effect ${event.effectId} is sent again`;
    if (admission?.state !== 'admitted') throw broken('AtMostOnce', `${resent} but is not in flight`);
    if (!admission.idempotent) throw broken('AtMostOnce', `${resent} but is not idempotent`);
  }

  settle(event: EventOf<'effect.settled'>): void {
    const admission = this.#admissionOf(event);
    if (admission?.state !== 'admitted') {
      throw broken('EvidenceFirst', `effect ${event.effectId} is settled with no admission that awaits an outcome`);
    }
    admission.run.unsettledEffects--;
    if (event.state === 'UNKNOWN') admission.state = 'unknown';
    else this.#live.delete(event.effectId);
  }

  resolve(event: EventOf<'effect.resolved'>): void {
    const admission = this.#admissionOf(event);
    const isLateOutcome = event.actor === SYSTEM;
    const corrects = admission?.state === 'ruled out' && isLateOutcome && event.state === 'SUCCEEDED';
    if (!admission || (admission.state !== 'unknown' && !corrects)) {
      throw broken('EvidenceFirst', `effect ${event.effectId} is resolved but is not UNKNOWN`);
    }
    if (event.state === 'FAILED' && !isLateOutcome) admission.state = 'ruled out';
    else this.#live.delete(event.effectId);
  }

  #admissionOf({ type, effectId, runId, tool }: Sequel): Admission | undefined {
    const admission = this.#live.get(effectId);
    if (admission && (admission.run.id !== runId || admission.tool !== tool)) {
      throw broken('EvidenceFirst', `${type} names another run or tool than the admission of effect ${effectId}`);
    }
    return admission;
  }
}
