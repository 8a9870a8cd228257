import { setTimeout as sleep } from 'node:timers/promises';
import type { Progress } from '#contracts/dispatch';
import { limits } from '#contracts/limits';
import { Problem } from '#contracts/problems';
import { type Bus, NoAnswer } from '#infra/bus/bus';
import type { Logger } from '#infra/log';
import type { Admitted } from '../gate/verdicts.ts';
import { instruments } from '../metrics.ts';
import type { Lanes } from '../state/lanes.ts';
import type { EffectRow } from '../state/rows.ts';
import type { Answer } from './outcome-payload.ts';
import { type Report, renewLease, reportOf, type Settlement, settle, silence } from './settle.ts';

const RESEND_PAUSE_MS = 250;
const POLL_MS = 200;
/** How long an outcome is held through a database outage. */
const INSIST_MS = 5 * 60_000;

export interface Landing {
  effect: EffectRow;
  /** At hand only on the gateway that dispatched. Others read it back from the payload. */
  answer?: Answer;
}

export function countOutcome(tenant: string, { effect, taken }: Settlement): void {
  if (taken) instruments().outcomes.add(1, { 'sluice.tenant': tenant, 'sluice.state': effect.state });
}

function within<Value>(ms: number, promise: Promise<Value> | undefined): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, undefined);
    void promise?.then((value) => {
      clearTimeout(timer);
      resolve(value);
    });
  });
}

/** The only code that sends a call to an executor. It holds each effect's lease until the outcome is committed. */
export class Dispatcher {
  readonly #bus: Bus;
  readonly #lanes: Lanes;
  readonly #leaseMs: number;
  readonly #log: Logger;
  readonly #flights = new Map<string, Promise<Landing | undefined>>();
  readonly #bytesInFlight = new Map<string, number>();
  #stopped = false;

  constructor(bus: Bus, lanes: Lanes, leaseMs: number, log: Logger) {
    this.#bus = bus;
    this.#lanes = lanes;
    this.#leaseMs = leaseMs;
    this.#log = log;
  }

  /** Arguments stay in memory until their outcome, so each tenant may have only so many in flight. */
  requireRoom(tenant: string, bytes: number): void {
    if ((this.#bytesInFlight.get(tenant) ?? 0) + bytes <= limits.queuedBytesPerTenant) return;
    throw new Problem('overloaded', 'Too many large calls are in flight for this tenant.', { retryAfterSeconds: 1 });
  }

  send(admitted: Admitted): void {
    const { tenant, effectId, args } = admitted;
    const count = (change: 1 | -1): void => {
      this.#bytesInFlight.set(tenant, (this.#bytesInFlight.get(tenant) ?? 0) + change * args.length);
      instruments().effectsInFlight.add(change, { 'sluice.tenant': tenant });
    };
    count(1);
    const flight = this.#fly(admitted)
      .catch((err: unknown) => void this.#log.warn({ err, effectId }, 'no outcome was recorded; the lease will lapse'))
      .finally(() => {
        count(-1);
        if (this.#flights.get(effectId) === flight) this.#flights.delete(effectId);
      });
    this.#flights.set(effectId, flight);
  }

  /** Reads end at once, on whichever executor has them. Writes finish their bounded step. */
  abort(tenant: string, effectIds: string[]): void {
    if (effectIds.length > 0) this.#bus.notify('executor.abort', { tenant, effectIds });
  }

  /** Waits, for a time, while the effect is in one of these states, whichever gateway is running it. */
  async watch(tenant: string, effect: EffectRow, states: readonly string[], waitMs: number): Promise<Landing> {
    const deadline = Date.now() + waitMs;
    let landing: Landing = { effect };
    while (states.includes(landing.effect.state) && Date.now() < deadline && !this.#stopped) {
      const landed = await within(Math.min(POLL_MS, deadline - Date.now()), this.#flights.get(effect.id));
      landing = landed ?? {
        effect: await this.#lanes.run(tenant, (state) => state.effects.get(effect.id)).catch(() => landing.effect),
      };
    }
    return landing;
  }

  /** Gives the effects in flight some time to settle. The leases of any that do not will lapse. */
  async drain(waitMs: number): Promise<void> {
    await within(waitMs, Promise.all(this.#flights.values()));
    this.#stopped = true;
  }

  async #fly(admitted: Admitted): Promise<Landing> {
    const { tenant, effectId, nonce, attempt } = admitted;
    if (attempt > 1) await sleep(Math.min(RESEND_PAUSE_MS * (attempt - 1), this.#leaseMs / 4));
    const report = await this.#call(admitted);
    const options = { urgent: true, bytes: report.payload.text.length, insistMs: INSIST_MS };
    const { effect, again, taken } = await this.#lanes.run(
      tenant,
      (state) => settle(state, effectId, nonce, report, this.#leaseMs),
      options,
    );
    countOutcome(tenant, { effect, taken });
    return again ? this.#fly(again) : { effect, answer: taken ? report : undefined };
  }

  /** Throws if the executor may have had the call and did not answer. Only the lease can settle that. */
  async #call(admitted: Admitted): Promise<Report> {
    const { tenant, effectId, route, args, startByMs, secretsVersion } = admitted;
    const heartbeatMs = Math.floor(this.#leaseMs / 4);
    let renewedAt = Date.now();
    const onProgress = (progress: Progress): void => {
      if (Date.now() - renewedAt < Math.min(heartbeatMs / 2, 1000)) return;
      renewedAt = Date.now();
      // A renewal that fails is as good as a heartbeat that was lost.
      this.#lanes
        .run(tenant, (state) => renewLease(state, admitted, progress, this.#leaseMs), { urgent: true })
        .catch(() => {});
    };
    try {
      const dispatch = { tenant, effectId, route, args, startByMs, secretsVersion, heartbeatMs };
      const timeoutMs = route.timeoutMs + this.#leaseMs + 30_000;
      return reportOf(await this.#bus.call('executor.dispatch', dispatch, { timeoutMs, onProgress }));
    } catch (error) {
      if (error instanceof NoAnswer && !error.sent) {
        return silence('FAILED', { code: 'not_sent', message: 'No executor could be reached.' });
      }
      throw error;
    }
  }
}
