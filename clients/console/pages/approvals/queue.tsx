import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useApi } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { useCommands } from '../../ui/commands.ts';
import { Text } from '../../ui/text.tsx';
import styles from './approvals.module.css';
import { Gist, titleOf } from './gist.tsx';
import { Standing } from './standing.tsx';
import type { Steady } from './steady.ts';

function Entry({ approval, isGone, isCurrent }: Steady['entries'][number] & { isCurrent: boolean }): ReactNode {
  const { id, owner } = approval;
  const { data: latest } = useApi('getApproval', { params: { id } }, { enabled: isGone });
  return (
    <Link
      href={`/approvals/${id}`}
      className={styles.entry}
      aria-current={isCurrent || undefined}
      data-gone={isGone || undefined}
    >
      <span className={styles.entryHead}>
        <Text>{titleOf(approval)}</Text>
        <Standing approval={(isGone && latest) || approval} />
      </span>
      <Gist approval={approval} />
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
