import { History as HistoryIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ApprovalView } from '#contracts/views';
import { usePages } from '../../data/api.ts';
import { StateBadge } from '../../ui/badge.tsx';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import { Gist, titleOf } from './gist.tsx';

const FILTERS = { all: 'All', APPROVED: 'Approved', REJECTED: 'Rejected', LAPSED: 'Lapsed' };

const columns: Column<ApprovalView>[] = [
  {
    header: 'Call',
    cell: (approval) => (
      <>
        <Text>{titleOf(approval)}</Text>
        <Gist approval={approval} />
      </>
    ),
  },
  { header: 'State', cell: ({ state }) => <StateBadge state={state} />, width: '8rem' },
  {
    header: 'Votes',
    cell: ({ votes }) => votes.length > 0 && <Text>{votes.map(({ subject }) => subject).join(', ')}</Text>,
    width: '11rem',
  },
  { header: 'For', cell: ({ owner }) => <Text>{owner}</Text>, width: '10rem', deskOnly: true },
  { header: 'Asked', cell: ({ requestedAt }) => <Time at={requestedAt} />, width: '7rem' },
];

export function History(): ReactNode {
  const [filter, setFilter] = useState<keyof typeof FILTERS>('all');
  const approvals = usePages(
    'listApprovals',
    { query: { state: filter === 'all' ? undefined : filter } },
    { live: true, keep: true },
  );
  return (
    <>
      <Segments label="State" options={FILTERS} value={filter} onChange={setFilter} />
      <Card flush>
        <Loaded
          query={approvals}
          empty={
            <Empty icon={HistoryIcon} title="None yet">
              Each approval is kept here, with who decided it and why.
            </Empty>
          }
        >
          {(rows) => (
            <Table
              label="Approvals"
              rows={rows}
              columns={columns}
              keyOf={({ id }) => id}
              hrefOf={({ id }) => `/approvals/${id}`}
            />
          )}
        </Loaded>
        <More pages={approvals} />
      </Card>
    </>
  );
}
