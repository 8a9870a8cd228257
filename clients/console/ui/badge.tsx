import {
  Ban,
  Check,
  CircleHelp,
  CircleSlash,
  Clock,
  Hand,
  Lock,
  type LucideIcon,
  Play,
  TriangleAlert,
  X,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunVerdict } from '#contracts/checks';
import type { Labels, Verdict } from '#contracts/policy';
import type { ApprovalState, EffectState, RunState } from '#contracts/views';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad' | 'info';

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = 'neutral', icon: Icon, title, children }: BadgeProps): ReactNode {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

type State = RunState | EffectState | ApprovalState | RunVerdict | Verdict['verdict'];

/** Each has words and a shape, so that none is told by colour alone. */
const STATES: Record<State, [words: string, Tone, LucideIcon]> = {
  RUNNING: ['Running', 'info', Play],
  AWAITING_APPROVAL: ['Needs approval', 'warn', Hand],
  FINISHING: ['Finishing', 'info', Clock],
  FAILING: ['Failing', 'bad', Clock],
  CANCELLING: ['Cancelling', 'neutral', Clock],
  COMPLETED: ['Completed', 'good', Check],
  FAILED: ['Failed', 'bad', X],
  CANCELLED: ['Cancelled', 'neutral', CircleSlash],
  DENIED: ['Denied', 'bad', Ban],
  ADMITTED: ['In flight', 'info', Play],
  SUCCEEDED: ['Succeeded', 'good', Check],
  UNKNOWN: ['Outcome unknown', 'warn', CircleHelp],
  PENDING: ['Waiting', 'warn', Hand],
  APPROVED: ['Approved', 'good', Check],
  REJECTED: ['Rejected', 'bad', X],
  LAPSED: ['Lapsed', 'neutral', Clock],
  confirmed: ['Confirmed', 'good', Check],
  refuted: ['Refuted', 'bad', X],
  unchecked: ['Unchecked', 'neutral', CircleHelp],
  allow: ['Allow', 'good', Check],
  ask: ['Ask', 'warn', Hand],
  deny: ['Deny', 'bad', Ban],
};

/** The state of a run, an effect or an approval, or the verdict of a check or of policy. */
export function StateBadge({ state }: { state: State }): ReactNode {
  const [words, tone, icon] = STATES[state];
  return (
    <Badge tone={tone} icon={icon}>
      {words}
    </Badge>
  );
}

/** A run's labels. Nothing, if it has neither. */
export function LabelBadges({ labels }: { labels: Labels }): ReactNode {
  return (
    <>
      {labels.tainted && (
        <Badge tone="warn" icon={TriangleAlert} title="Tainted: an outsider could have written some of what it read">
          Read untrusted content
        </Badge>
      )}
      {labels.private && (
        <Badge tone="info" icon={Lock} title="Private: it has read data that is marked private">
          Read private data
        </Badge>
      )}
    </>
  );
}
