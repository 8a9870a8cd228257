import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { ApprovalView } from '#contracts/views';
import { useApi } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { useCommands } from '../../ui/commands.ts';
import { Text } from '../../ui/text.tsx';
import styles from './approvals.module.css';
import { Standing } from './standing.tsx';
import type { Steady } from './steady.ts';

/** The server's summary begins with the tool's name, which the line above it already has. */
function gistOf({ summary, calls }: ApprovalView): string {
  return calls.length > 1 ? summary.replace(/^\d+ calls: /, '') : summary.replace(/^\S+( with |$)/, '');
}

function Entry({ approval, isGone, isCurrent }: Steady['entries'][number] & { isCurrent: boolean }): ReactNode {
  const { id, calls, owner } = approval;
  const { data: latest } = useApi('getApproval', { params: { id } }, { enabled: isGone });
  return (
    <Link
      href={`/approvals/${id}`}
      className={styles.entry}
      aria-current={isCurrent || undefined}
      data-gone={isGone || undefined}
    >
      <span className={styles.entryHead}>
        <Text>{calls.length > 1 ? `${calls.length} calls` : `${calls[0]?.tool}`}</Text>
        <Standing approval={(isGone && latest) || approval} />
      </span>
      <span>
        <Text clip={110}>{gistOf(approval)}</Text>
      </span>
      <span className="quiet small">
        For <Text>{owner}</Text>
        {!isGone && !approval.canApprove && ' · waiting for others'}
      </span>
    </Link>
  );
}

export function Queue({ steady: { entries, tidy }, currentId }: { steady: Steady; currentId?: string }): ReactNode {
  const [, navigate] = useLocation();
  const waiting = entries.filter(({ isGone }) => !isGone).length;
  function step(by: number): void {
    const next = entries[entries.findIndex(({ approval }) => approval.id === currentId) + by];
    if (next) navigate(`/approvals/${next.approval.id}`);
  }
  useCommands([
    { title: 'Next approval', keys: 'j', run: () => step(1) },
    { title: 'Previous approval', keys: 'k', run: () => step(-1) },
  ]);
  return (
    <>
      <div className={styles.queueHead}>
        <span role="status">{waiting || 'None'} waiting</span>
        {waiting < entries.length && (
          <Button kind="quiet" small onClick={tidy}>
            Clear decided
          </Button>
        )}
      </div>
      <ul className="plain-list" aria-label="Waiting approvals">
        {entries.map((entry) => (
          <li key={entry.approval.id}>
            <Entry {...entry} isCurrent={entry.approval.id === currentId} />
          </li>
        ))}
      </ul>
    </>
  );
}
