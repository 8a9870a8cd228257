import type { StopReason } from '#contracts/events';
import type { RunView } from '#contracts/views';
import { counted, number } from '../../ui/format.ts';

/** Who does a run's thinking. */
export function workerOf({ agent, workflow, hosted, kind }: RunView): string {
  if (hosted) return agent ?? workflow ?? 'Specialist';
  return {
    opened: 'Outside agent',
    child: 'Outside agent',
    standing: 'Agent account',
    connection: 'Connected app',
    system: 'Sluice',
  }[kind];
}

export function titleOf(run: RunView): string {
  return run.request.trim().replace(/[\r\n\t ]+/g, ' ') || (run.erased ? 'Erased request' : workerOf(run));
}

/** Money has no unit: it is in whatever the tenant's prices are in. */
export function costOf({ money, tokens, estimated }: { money?: number; tokens?: number; estimated?: true }): string {
  const parts = [tokens && counted(tokens, 'token'), money && `${number(money)} spent`].filter(Boolean);
  return `${estimated ? 'about ' : ''}${parts.join(' · ')}`;
}

export const STOP_REASONS: Record<StopReason, string> = {
  finished: 'The agent finished.',
  failed: 'It could not go on.',
  idle: 'It was idle for too long.',
  expired: 'It ran out of time.',
  limit: 'It used up a limit on the whole run.',
  parent: 'Its parent run ended.',
  refuted: 'Its checks refuted its answer.',
  unchecked: 'Its answer could not be checked.',
};
