// Work that a hosted run hands on. A child is under all its parent's layers, and shares its labels, limits and fate.

import type { Delegated, Delegation, Task } from '#contracts/cognition';
import { restrictionErrors } from '#contracts/covenant-checks';
import { invalid, Problem } from '#contracts/problems';
import { requireActive } from '../gate/2-tenant.ts';
import { requirePlanned } from '../plans/delegation.ts';
import { briefOf, endingOf } from '../runs/brief.ts';
import { isSealed } from '../runs/kernel.ts';
import { deriveRun, runIdOf } from '../runs/open.ts';
import type { TenantState } from '../state/tenant-state.ts';
import type { Holder } from './leases.ts';
import { host } from './open.ts';
import { type Commission, fileOf, whyNotDelegate } from './task.ts';

export function childIdOf(tenant: string, parentId: string, key: string): string {
  return runIdOf([tenant, 'child', parentId, key]);
}

/** Throws a problem if the run may not hand on this work. */
export function delegate(state: TenantState, holder: Holder, id: string, delegation: Delegation): void {
  if (state.runs.find(id)) return;
  const { to, input, ...asked } = delegation;
  const parent = state.runs.get(holder.runId);
  const { task, commission } = briefOf(state, parent) as { task: Task; commission: Commission };
  const { fileSeq, grant } = commission;
  requireActive(state);
  requirePlanned(state, parent, id, delegation);
  const errors = [asked, 'specialist' in to ? to.specialist : {}].flatMap((capability) =>
    restrictionErrors(capability),
  );
  if (errors.length > 0) throw invalid(errors);
  const refusal = whyNotDelegate(fileOf(state, commission), task, to);
  if (refusal) throw new Problem('forbidden', refusal);

  const { localOnly } = parent;
  // No person wrote a child's request, so nothing in it vouches for a value.
  const brief = { ...asked, vouched: false, commission: { fileSeq, to, input, localOnly, grant } };
  host(state, brief.commission, (expiresAt) => deriveRun(state, parent, holder.subject, { id, expiresAt, brief }));
  state.record({ type: 'run.delegated', runId: parent.id, childId: id, ...('specialist' in to ? {} : to) });
}

/** How a child ended, once it has. */
export function delegatedOf(state: TenantState, runId: string): Delegated | undefined {
  const child = state.runs.get(runId);
  if (!isSealed(child.state)) return undefined;
  const { output, failure } = endingOf(state, child);
  return { state: child.state, runId, output, failure };
}
