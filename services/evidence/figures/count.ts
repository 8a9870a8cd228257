import type { EvidenceEvent } from '#contracts/events';
import { GRAIN_MS, type Grain } from '#contracts/figures';
import { verdictOf } from '#contracts/proof/verdicts';
import { Tally } from './tally.ts';

/** Past this many waits at the end of a block, the oldest are not timed. */
const MOST_UNFINISHED = 10_000;

export interface Step {
  by: Grain;
  startMs: number;
  tally: Tally;
}

/** A count of a ledger that carries on from where an earlier one stopped. */
export class Count {
  readonly #steps: Record<Grain, Map<number, Tally>> = { hour: new Map(), day: new Map() };
  /** When each effect in flight was admitted, and each undecided approval asked for. */
  readonly #began: Map<string, number>;

  constructor(unfinished: string, steps: Step[]) {
    this.#began = new Map(JSON.parse(unfinished));
    for (const { by, startMs, tally } of steps) this.#steps[by].set(startMs, tally);
  }

  get unfinished(): string {
    return JSON.stringify([...this.#began].slice(-MOST_UNFINISHED));
  }

  get tallies(): Step[] {
    return (['hour', 'day'] as const).flatMap((by) =>
      [...this.#steps[by]].map(([startMs, tally]) => ({ by, startMs, tally })),
    );
  }

  /** The tally of the hour or day in which this moment falls. */
  at(by: Grain, ms: number): Tally {
    const startMs = ms - (ms % GRAIN_MS[by]);
    const tally = this.#steps[by].get(startMs) ?? new Tally();
    this.#steps[by].set(startMs, tally);
    return tally;
  }

  add(events: EvidenceEvent[]): void {
    const hours = new Map<number, Tally>();
    for (const event of events) {
      const ms = Date.parse(event.time);
      const hour = Math.floor(ms / GRAIN_MS.hour);
      if (!hours.has(hour)) hours.set(hour, new Tally());
      this.#tally(hours.get(hour) as Tally, event, ms);
    }
    for (const [hour, tally] of hours) {
      for (const by of ['hour', 'day'] as const) this.at(by, hour * GRAIN_MS.hour).add(tally);
    }
  }

  #tally(tally: Tally, event: EvidenceEvent, ms: number): void {
    if ((event.type === 'effect.settled' || event.type === 'effect.resolved') && event.cost) {
      const { money, tokens, estimated } = event.cost;
      if (money) tally.money = tally.money.plus(money);
      if (tokens) tally.counts.add('tokens', tokens);
      if (estimated) tally.counts.add('estimated');
    }
    if (event.eval) return;
    const verdict = verdictOf(event);
    if (verdict) tally.counts.add(verdict);
    if (event.type === 'run.opened' && event.kind !== 'system') tally.counts.add('runs');

    if (event.type === 'effect.admitted' || event.type === 'effect.denied' || event.type === 'effect.parked') {
      tally.tools.add(`${verdict} ${event.tool}`);
      if (event.rule) tally.rules.add(`${verdict} ${event.rule}`);
      if (event.type === 'effect.denied') tally.controls.add(event.control);
      else this.#began.set(event.type === 'effect.parked' ? event.approvalId : event.effectId, ms);
    } else if (event.type === 'effect.settled') this.#finish(event.effectId, ms, tally.latencies);
    else if (event.type === 'approval.granted' || event.type === 'approval.rejected') {
      this.#finish(event.approvalId, ms, tally.waits);
    } else if (event.type === 'approval.lapsed') this.#began.delete(event.approvalId);
  }

  #finish(id: string, ms: number, histogram: Tally['waits']): void {
    const began = this.#began.get(id);
    if (began !== undefined) histogram.time(ms - began);
    this.#began.delete(id);
  }
}
