// Rates, money, tokens and summed arguments are all one kind of meter: reserved at admission, settled by the outcome.
import Big from 'big.js';
import type { Cost } from '#contracts/connectors/tool-settings';
import type { Tool } from '#contracts/dispatch';
import { valueAt } from '#contracts/json';
import { tariffOf, worstCaseOf } from '#contracts/tariffs';
import type { Hold, RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import type { Proposal } from './proposal.ts';
import type { MeteredLimit } from './restrictions.ts';

export interface Charge {
  limit: MeteredLimit;
  meter: string;
  amount: number;
  /** The run that stops when this is used up: set for a limit on a whole run, with no tool and no window. */
  wholeRun?: string;
}

/** The call lacks what the limit measures. */
export interface Unmeasurable {
  limit: MeteredLimit;
  needs: string;
}

export function tenantMeterOf({ meterPrefix }: MeteredLimit): string {
  return meterPrefix;
}

type Call = Pick<Proposal, 'args' | 'argsText'>;

/** Undefined if the call is paid for by the token, and nobody has said at what price. */
function mostOf(unit: keyof Cost, { route }: Tool, { args, argsText }: Call): number | undefined {
  const tariff = tariffOf(route, args);
  return tariff ? worstCaseOf(tariff, args, argsText)[unit] : (route.cost[unit] ?? 0);
}

export function chargeOf(
  state: TenantState,
  limit: MeteredLimit,
  run: RunRow,
  tool: Tool,
  call: Call,
): Charge | Unmeasurable {
  const { per = 'tenant', sum } = limit;
  const { args } = call;
  const amount =
    sum === undefined ? 1 : sum === 'money' || sum === 'tokens' ? mostOf(sum, tool, call) : valueAt({ args }, sum);
  if (amount === undefined && sum === 'money') return { limit, needs: 'the model to have a price in the tenant file' };
  if (typeof amount !== 'number' || amount < 0) return { limit, needs: `${sum} to be a number that is not negative` };

  // An eval counts on meters of its own, but for what models cost, which is real and is its opener's.
  const isModelSpend = (sum === 'money' || sum === 'tokens') && tool.route.tariffs !== undefined;
  const apart = run.eval && !isModelSpend ? `/${run.lineage[0]}` : '';
  if (per.startsWith('args.')) {
    const value = valueAt({ args }, per);
    if (typeof value !== 'string' && typeof value !== 'number') {
      return { limit, needs: `${per} to be a string or a number` };
    }
    return { limit, amount, meter: `${limit.meterPrefix}/${state.key.hash('values', `${value}`)}${apart}` };
  }
  const runId = limit.runId ?? (per === 'run' ? run.lineage[0] : undefined);
  const holder = runId ?? (per !== 'owner' ? undefined : run.eval ? state.runs.get(run.lineage[0]).opener : run.owner);
  const meter = holder === undefined ? tenantMeterOf(limit) : `${limit.meterPrefix}/${holder}`;
  return {
    limit,
    amount,
    meter: runId ? meter : meter + apart,
    wholeRun: limit.tool || limit.window ? undefined : runId,
  };
}

/** A window opens with the first call that finds none open. */
export function readMeter(
  state: TenantState,
  { meter, limit: { windowMs } }: Pick<Charge, 'meter' | 'limit'>,
): { used: Big; windowStart: number; resetsAt?: number } {
  const row = state.tables.meters.find(meter);
  const { used, windowStart } =
    row && state.now < row.windowStart + (windowMs ?? Number.POSITIVE_INFINITY)
      ? row
      : { used: 0, windowStart: state.now };
  return { used: Big(used), windowStart, resetsAt: windowMs && windowStart + windowMs };
}

export function reserve(state: TenantState, charges: Charge[]): Hold[] {
  const distinct =
    charges.length > 1 ? [...new Map(charges.map((charge) => [charge.meter, charge])).values()] : charges;
  return distinct.map((charge) => {
    const { meter, amount, limit } = charge;
    const { used, windowStart } = readMeter(state, charge);
    state.tables.meters.put({ id: meter, used: used.plus(amount).toString(), windowStart });
    const unit = limit.sum === 'money' || limit.sum === 'tokens' ? limit.sum : undefined;
    return { meter, amount, windowStart, unit, paces: limit.tool || limit.sum ? undefined : true };
  });
}

/** What is known of a call: it never left, its upstream turned it down, or it may well have done its work. */
export type Fate = 'unsent' | 'refused' | 'made';

/**
 * Replaces each reservation with what was really used, in the window it was made in. Returns the holds as they now
 * stand, so that they can be settled again if the outcome proves wrong.
 */
export function settleHolds(state: TenantState, holds: Hold[], fate: Fate, usage: Cost): Hold[] {
  const { meters } = state.tables;
  return holds.map((hold) => {
    const { meter, amount, windowStart, unit, paces, spent: before = amount } = hold;
    const released = fate === 'unsent' || (fate === 'refused' && !paces);
    const spent = (unit && usage[unit]) ?? (released ? 0 : amount);
    if (spent === before) return hold;
    const row = meters.get(meter);
    if (row.windowStart === windowStart) {
      meters.update(meter, { used: Big(row.used).minus(before).plus(spent).toString() });
    }
    return { ...hold, spent };
  });
}
