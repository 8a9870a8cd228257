// A child run is held to none of its parent's plan, so a run that has a plan opens only the children that it names.
import type { Delegation } from '#contracts/cognition';
import { delegationOf } from '#contracts/plan';
import { Problem } from '#contracts/problems';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { findPlanned } from './permits.ts';
import { isSame } from './record.ts';

export function requirePlanned(state: TenantState, parent: RunRow, childId: string, asked?: Delegation): void {
  if (!parent.plan) return;
  const permit = findPlanned(state, parent, childId);
  if (permit && asked && isSame(delegationOf(permit.step, permit.args), asked)) return;
  throw new Problem('forbidden', "No open step of the run's plan hands on this work.");
}
