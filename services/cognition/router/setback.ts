// What a model call that gave no answer means for the next try.
import type { ModelFailure } from '#contracts/models';
import { routingLimits } from '#contracts/routing';
import type { Called } from '../work.ts';

export interface Setback {
  reason: string;
  /** How long to leave this model alone. Absent if trying it again cannot help. */
  waitMs?: number;
  /** No other model may be tried either. */
  final?: boolean;
  tooLong?: boolean;
}

function isPassing(status: number | undefined): boolean {
  // With no status, or a good one, the connection or the stream broke.
  return status === undefined || status < 300 || status === 408 || status === 429 || status >= 500;
}

export function setbackOf(called: Called, tries: number): Setback {
  if (called.state === 'DENIED') {
    // A covenant or a budget may well allow another model. A person's no or stop, or the run's end, is not to be got round.
    return {
      reason: called.reason,
      final: called.control === 5 || called.code === 'run_closed' || called.code === 'stopped',
    };
  }
  const reason = called.error?.message ?? 'It gave no answer.';
  const { status, retryAfterMs, tooLong }: Partial<ModelFailure> = JSON.parse(called.result ?? '{}');
  if (tooLong || !isPassing(status) || called.error?.code === 'result_too_large') return { reason, tooLong };

  const waitMs = retryAfterMs ?? routingLimits.firstBackoffMs * 2 ** (tries - 1);
  if (waitMs <= routingLimits.maxWaitMs) return { reason, waitMs };
  return { reason: `${reason} It asks for a wait of ${Math.ceil(waitMs / 1000)} s.` };
}
