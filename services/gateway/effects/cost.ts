// What effects cost, added up as each settles, so that nobody has to read a run's effects to learn its total.
import Big from 'big.js';
import type { Spending } from '#contracts/dispatch';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { addUsage } from '../state/usage.ts';

/** Counts it for the tenant's day, for the run, and for each of the run's ancestors. */
export function addCost(state: TenantState, run: RunRow, { money = 0, tokens = 0, estimated }: Spending): void {
  state.updateHead({ today: addUsage(state.head.today, { money, tokens }) });
  for (const { id, cost = { money: 0, tokens: 0 } } of state.runs.getAll(run.lineage)) {
    state.runs.update(id, {
      cost: {
        money: Big(cost.money).plus(money).toNumber(),
        tokens: cost.tokens + tokens,
        estimated: cost.estimated ?? estimated,
      },
    });
  }
}
