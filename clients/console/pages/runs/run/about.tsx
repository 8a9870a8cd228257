import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RunView } from '#contracts/views';
import { usePages } from '../../../data/api.ts';
import { StateBadge } from '../../../ui/badge.tsx';
import { Id } from '../../../ui/copy.tsx';
import { duration, number } from '../../../ui/format.ts';
import { Card, Facts } from '../../../ui/page.tsx';
import { More } from '../../../ui/table.tsx';
import { Text } from '../../../ui/text.tsx';
import { Time } from '../../../ui/time.tsx';
import { Value } from '../../../ui/value.tsx';
import { titleOf, workerOf } from '../words.ts';
import { Checks } from './outcome.tsx';
import styles from './run.module.css';

const PAGE_CHILDREN = 10;

function SubRuns({ parentId }: { parentId: string }): ReactNode {
  const children = usePages('listRuns', { query: { parentId, limit: PAGE_CHILDREN } }, { live: true });
  if (!children.data?.length) return null;
  return (
    <Card title="Sub-runs" flush>
      <ul className="plain-list">
        {children.data.map((child) => (
          <li key={child.id} className={styles.child}>
            <div className="row spread">
              <Link href={`/runs/${child.id}`}>{workerOf(child)}</Link>
              <StateBadge state={child.state} />
            </div>
            <span className="quiet small">
              <Text clip={80}>{titleOf(child)}</Text>
            </span>
          </li>
        ))}
      </ul>
      <More pages={children} />
    </Card>
  );
}

export function About({ run }: { run: RunView }): ReactNode {
  const { cost, sealedAt, openedAt } = run;
  const about = cost?.estimated ? 'about ' : '';
  return (
    <>
      <Card title="About">
        <Facts
          facts={{
            [run.workflow ? 'Workflow' : 'Agent']: workerOf(run),
            Owner: <Text>{run.owner}</Text>,
            'Opened by': run.openedBy !== run.owner && <Text>{run.openedBy}</Text>,
            Started: <Time at={openedAt} />,
            Took: sealedAt && duration(Date.parse(sealedAt) - Date.parse(openedAt)),
            Expires: !sealedAt && <Time at={run.expiresAt} />,
            Tokens: Boolean(cost?.tokens) && about + number(cost?.tokens ?? 0),
            Cost: Boolean(cost?.money) && about + number(cost?.money ?? 0),
            Project: run.project,
            Id: <Id>{run.id}</Id>,
          }}
        />
      </Card>
      <Checks run={run} />
      <SubRuns parentId={run.id} />
    </>
  );
}

/** All that it was opened with. */
export function Given({ run: { request, tools, rules, limits, context } }: { run: RunView }): ReactNode {
  const shown = (value: unknown): ReactNode => value !== undefined && <Value value={value} />;
  const facts = {
    Request: request !== '' && (
      <Text lines fold={2000}>
        {request}
      </Text>
    ),
    Tools: shown(tools),
    Rules: shown(rules),
    Limits: shown(limits),
    Context: shown(context),
  };
  return (
    Object.values(facts).some(Boolean) && (
      <Card title="Opened with">
        <Facts facts={facts} />
      </Card>
    )
  );
}
