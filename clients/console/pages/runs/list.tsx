import { Activity, ArrowUp, OctagonPause, Plus, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { RunView } from '#contracts/views';
import { usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { StateBadge } from '../../ui/badge.tsx';
import { Button, LinkButton } from '../../ui/button.tsx';
import { useCommands } from '../../ui/commands.ts';
import { number } from '../../ui/format.ts';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import { CancelButton } from './cancel.tsx';
import { Filters, useFilters } from './filters.tsx';
import styles from './list.module.css';
import { useUnmoved } from './unmoved.ts';
import { titleOf, workerOf } from './words.ts';

const PAGE_RUNS = 30;

const columns: Column<RunView>[] = [
  {
    header: 'Request',
    cell: (run) => (
      <>
        <Text clip={110}>{titleOf(run)}</Text>
        <span className={styles.byline}>
          {run.parentId && 'Sub-run · '}
          {run.workflow && !run.request ? 'Workflow' : workerOf(run)} · <Text>{run.owner}</Text>
          <span className="phone-only">
            {' '}
            · <Time at={run.openedAt} />
          </span>
        </span>
      </>
    ),
  },
  { header: 'State', width: '10rem', cell: ({ state }) => <StateBadge state={state} /> },
  { header: 'Tokens', numeric: true, deskOnly: true, cell: ({ cost }) => (cost?.tokens ? number(cost.tokens) : null) },
  {
    header: 'Started',
    deskOnly: true,
    cell: ({ openedAt }) => (
      <span className="quiet">
        <Time at={openedAt} />
      </span>
    ),
  },
  { header: '', numeric: true, cell: (run) => <CancelButton run={run} small /> },
];

export function RunList(): ReactNode {
  const { can } = useSession();
  const [, navigate] = useLocation();
  const { query, isNarrowed } = useFilters();
  const runs = usePages('listRuns', { query: { ...query, limit: PAGE_RUNS } }, { live: true, keep: true });
  const view = runs.isFetchedAfterMount && runs.data && !runs.isPlaceholderData ? JSON.stringify(query) : undefined;
  const { rows, newer, catchUp } = useUnmoved(runs.data ?? [], view);
  useCommands([can('run.open') && { title: 'Start a run', keys: 'n', icon: Plus, run: () => navigate('/runs/new') }]);

  const start = (words: string): ReactNode =>
    can('run.open') && (
      <LinkButton kind="primary" icon={Plus} href="/runs/new">
        {words}
      </LinkButton>
    );
  const empty = isNarrowed ? (
    <Empty
      icon={SearchX}
      tone="neutral"
      title="No run matches"
      action={<LinkButton href="/runs">Clear the filters</LinkButton>}
    />
  ) : (
    <Empty icon={Activity} title="No runs yet" action={start('Start the first')}>
      A run is one job for an agent or a workflow. Every call that it makes crosses the gate, and shows here as it
      happens.
    </Empty>
  );
  return (
    <>
      <PageHeader
        title="Runs"
        actions={
          <>
            {can('tenant.apply') && (
              <LinkButton icon={OctagonPause} href="/runs/stops">
                Stops
              </LinkButton>
            )}
            {start('Start a run')}
          </>
        }
      />
      {(isNarrowed || Boolean(runs.data?.length)) && <Filters />}
      <div className={styles.newer} role="status">
        {newer > 0 && (
          <Button kind="primary" small icon={ArrowUp} onClick={catchUp}>
            Show {number(newer)} newer
          </Button>
        )}
      </div>
      <Card flush>
        <Loaded query={runs} empty={empty}>
          {() => (
            <div className={styles.runs}>
              <Table
                label="Runs"
                rows={rows}
                columns={columns}
                keyOf={({ id }) => id}
                hrefOf={({ id }) => `/runs/${id}`}
              />
            </div>
          )}
        </Loaded>
        <More pages={runs} />
      </Card>
    </>
  );
}
