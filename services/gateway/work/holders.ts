// A worker's token for a run. It is a secret of the claim that made it, and no door but the bus knows it.
import { LRUCache } from 'lru-cache';
import type { Lease } from '#contracts/cognition';
import { sha256 } from '#contracts/json';
import { timestampOf } from '#contracts/time';
import { randomNonce } from '#infra/keys/cipher';
import { leaseLost, requireUnrevoked } from '../gate/1-authentication.ts';
import { modelCardsOf } from '../models/cards.ts';
import type { Parts } from '../parts.ts';
import { briefOf } from '../runs/brief.ts';
import type { Step, StepOptions } from '../state/lane.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { claim, type Holder, holderOf } from './leases.ts';

function assignmentOf(state: TenantState, runId: string): Pick<Lease, 'assignment' | 'messages'> {
  const run = state.runs.get(runId);
  const { request, task = {} } = briefOf(state, run);
  const models = modelCardsOf(state);
  return {
    assignment: { tenant: state.tenant, runId, request, openedAt: timestampOf(run.openedAt), task, models },
    messages: run.hosted?.messageSeqs.length ?? 0,
  };
}

export class Holders {
  readonly #parts: Pick<Parts, 'lanes' | 'dispatcher'>;
  readonly #leaseMs: number;
  readonly #known = new LRUCache<string, Holder>({ max: 20_000 });

  constructor(parts: Pick<Parts, 'lanes' | 'dispatcher'>, leaseMs: number) {
    this.#parts = parts;
    this.#leaseMs = leaseMs;
  }

  async claim(tenant: string, runId: string): Promise<Lease | undefined> {
    const token = `${tenant}/${runId}/${randomNonce(24).toString('base64url')}`;
    const claimed = await this.#parts.lanes.run(tenant, (state) => {
      const taken = claim(state, runId, sha256(token), this.#leaseMs);
      return taken && 'holder' in taken ? { ...taken, ...assignmentOf(state, runId) } : taken;
    });
    if (!claimed) return undefined;
    if ('abort' in claimed) return void this.#parts.dispatcher.abort(tenant, claimed.abort);
    const { holder, ...lease } = claimed;
    this.#known.set(token, holder);
    return { token, ...lease };
  }

  /** Whom a token stands for. Whether its lease still holds is for each step to check. */
  async of(token: string): Promise<Holder> {
    const known = this.#known.get(token);
    if (known) return known;
    const [tenant = '', runId = ''] = token.split('/');
    const lease = sha256(token);
    const holder = await this.#parts.lanes.run(tenant, (state) => {
      const run = state.runs.find(runId);
      if (run?.hosted?.lease !== lease) throw leaseLost();
      return holderOf(state, run, lease);
    });
    this.#known.set(token, holder);
    return holder;
  }

  /** Runs a step in the run's lane, unless the worker has lost the run by then. */
  step<Result>(holder: Holder, step: Step<Result>, options?: StepOptions): Promise<Result> {
    const fenced: Step<Result> = (state) => {
      requireUnrevoked(state, holder);
      return step(state);
    };
    return this.#parts.lanes.run(holder.tenant, fenced, options);
  }
}
