import { connectionLimits } from '#contracts/connections';
import { limits } from '#contracts/limits';
import { SYSTEM } from '#contracts/tokens';
import { type Connection, isConnectionRevoked } from '../access/connections.ts';
import { dueCallsOf, lapse } from '../approvals/close.ts';
import { GRANT_LEASE_MS } from '../approvals/vote.ts';
import { lapseLease, type Settlement } from '../effects/settle.ts';

import { answerApprovals } from '../evals/approvals.ts';
import type { Flight, RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { isOpen, isSealed } from './kernel.ts';
import { stopRun } from './stop.ts';

/** What tending leaves for the gateway to do once it has committed. */
export interface Chores {
  redeem: string[];
  settlements: Settlement[];
  abort: string[];
}

/** A connection's run is never idle. It lasts until the connection ends, or until its own time is up. */
function expireConnected(state: TenantState, run: RunRow): string[] {
  const connection = state.tables.accounts.get(run.opener).connection as Connection;
  if (isConnectionRevoked(state, connection)) return stopRun(state, run.id, { signal: 'cancel', actor: SYSTEM });
  if (state.now < Math.min(run.expiresAt, connection.endsAt)) return [];
  return stopRun(state, run.id, { signal: 'finish', reason: 'expired', actor: SYSTEM });
}

function expire(state: TenantState, run: RunRow): string[] {
  if (isOpen(run.state) && run.kind === 'connection') return expireConnected(state, run);
  if (!isOpen(run.state) || state.now < run.expiresAt) return [];
  if (run.kind !== 'standing') return stopRun(state, run.id, { signal: 'fail', reason: 'expired', actor: SYSTEM });
  if (run.children.length + run.approvals.length + run.inFlight.length === 0) {
    return stopRun(state, run.id, { signal: 'finish', reason: 'idle', actor: SYSTEM });
  }
  state.runs.update(run.id, { expiresAt: state.now + limits.standingRunIdleMs });
  return [];
}

/**
 * Does whatever time has made due in one run, and says when it next needs tending. Every unsealed run has an expiry
 * and every admitted effect a lease, so every run reaches a sealed state even if all who cared about it are gone.
 */
export function tend(state: TenantState, runId: string, leaseMs: number): Chores {
  const current = (): RunRow => state.runs.get(runId);
  if (isSealed(current().state)) state.tables.due.delete(runId);
  const abort = expire(state, current());
  if (current().eval && current().approvals.length > 0) answerApprovals(state, current());

  const approvals = state.approvals.getAll(current().approvals);
  const expired = approvals.filter(({ expiresAt }) => state.now >= expiresAt);
  state.effects.getAll([
    ...expired.flatMap(({ calls }) => calls.map(({ effectId }) => effectId)),
    ...current().inFlight,
  ]);
  for (const approval of expired) lapse(state, approval, 'it expired');

  const settlements = state.effects.getAll(current().inFlight).flatMap((effect) => {
    const flight = effect.flight as Flight;
    return state.now >= flight.leaseEnd ? lapseLease(state, effect, flight, leaseMs) : [];
  });

  const run = current();
  const waiting = state.approvals.getAll(run.approvals);
  const redeem = waiting.filter((approval) => dueCallsOf(state, approval).length > 0).map(({ id }) => id);
  const at = Math.min(
    isOpen(run.state) ? run.expiresAt : state.now + limits.maxToolTimeoutMs,
    ...(run.kind === 'connection' ? [state.now + connectionLimits.checkMs] : []),
    ...waiting.map((approval) => (redeem.includes(approval.id) ? state.now + GRANT_LEASE_MS : approval.expiresAt)),
    ...state.effects.getAll(run.inFlight).map(({ flight }) => (flight as Flight).leaseEnd),
  );
  if (!isSealed(run.state)) state.tables.due.put({ id: runId, at });
  return { redeem, settlements, abort };
}
