import { CheckCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { AllowanceView } from '#contracts/views';
import { useAction, usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { Card } from '../../ui/page.tsx';
import { Empty, ErrorNotice, Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Countdown } from '../../ui/time.tsx';

function coverOf({ same }: AllowanceView): string {
  if (same.length === 0) return 'Any arguments';
  return `The same ${same.includes('args') ? 'arguments' : same.join(', ')}`;
}

export function Allowances(): ReactNode {
  const mayWithdraw = useSession().can('run.open');
  const allowances = usePages('listAllowances', {}, { live: true });
  const withdraw = useAction('withdrawAllowance', { done: 'Withdrawn: such calls will ask again' });
  const columns: Column<AllowanceView>[] = [
    {
      header: 'Tool',
      cell: ({ tool, runId }) => (
        <>
          <code>
            <Text>{tool}</Text>
          </code>{' '}
          in <Link href={`/runs/${runId}`}>its run</Link>
        </>
      ),
    },
    { header: 'Covers', cell: (allowance) => <Text>{coverOf(allowance)}</Text> },
    { header: 'Granted by', cell: ({ grantedBy = [] }) => <Text>{grantedBy.join(', ')}</Text> },
    { header: 'Ends', cell: ({ expiresAt }) => <Countdown until={expiresAt} /> },
    {
      header: '',
      numeric: true,
      cell: ({ id }) =>
        mayWithdraw && (
          <Button small disabled={withdraw.isPending} onClick={() => withdraw.mutate({ params: { id } })}>
            Withdraw
          </Button>
        ),
    },
  ];
  return (
    <Card flush title="Allowances">
      <ErrorNotice error={withdraw.error} />
      <Loaded
        query={allowances}
        lines={2}
        empty={
          <Empty icon={CheckCheck} title="No allowance is in force">
            An approver can let calls like the one they approve run unasked, in that run, for a time.
          </Empty>
        }
      >
        {(rows) => <Table label="Allowances" rows={rows} columns={columns} keyOf={({ id }) => id} />}
      </Loaded>
      <More pages={allowances} />
    </Card>
  );
}
