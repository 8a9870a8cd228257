import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ApprovalView } from '#contracts/views';
import { Badge, StateBadge } from '../../ui/badge.tsx';
import { Countdown, useNow } from '../../ui/time.tsx';

const URGENT_MS = 5 * 60_000;

/** The time left, or how it ended. */
export function Standing({ approval: { state, expiresAt } }: { approval: ApprovalView }): ReactNode {
  const isUrgent = Date.parse(expiresAt) - useNow() < URGENT_MS;
  if (state !== 'PENDING') return <StateBadge state={state} />;
  return (
    <Badge tone={isUrgent ? 'bad' : 'neutral'} icon={Clock}>
      <Countdown until={expiresAt} />
    </Badge>
  );
}
