import { Laptop } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { ConnectionView } from '#contracts/views';
import { useAction, usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { LabelBadges, StateBadge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';

export function Desktops(): ReactNode {
  const { subject, can } = useSession();
  const connections = usePages('listConnections', {}, { live: true });
  const renew = useAction('startFreshRun', { done: 'It has a fresh run' });
  const disconnect = useAction('disconnect', { done: 'Disconnected' });
  const [asked, ask] = useState<{ to: 'renew' | 'disconnect'; id: string }>();
  const close = (): void => ask(undefined);
  const columns: Column<ConnectionView>[] = [
    {
      header: 'Calls itself',
      cell: ({ name }) => (
        <strong>
          <Text>{name}</Text>
        </strong>
      ),
    },
    { header: 'Person', cell: ({ owner }) => <Text>{owner}</Text> },
    {
      header: 'Run',
      cell: ({ run }) => (
        <>
          <Link href={`/runs/${run.id}`}>
            <StateBadge state={run.state} />
          </Link>{' '}
          <LabelBadges labels={run.labels} />
        </>
      ),
    },
    { header: 'Connected', cell: ({ connectedAt }) => <Time at={connectedAt} /> },
    {
      header: '',
      numeric: true,
      cell: ({ id, owner }) => (
        <>
          {can('run.renew', owner === subject ? undefined : 'tenant') && (
            <Button small onClick={() => ask({ to: 'renew', id })}>
              Fresh run
            </Button>
          )}{' '}
          {(owner === subject || can('effect.resolve')) && (
            <Button small kind="danger" onClick={() => ask({ to: 'disconnect', id })}>
              Disconnect
            </Button>
          )}
        </>
      ),
    },
  ];
  return (
    <Card flush title="Desktop clients">
      <Loaded
        query={connections}
        lines={2}
        empty={
          <Empty icon={Laptop} title="No desktop client is connected">
            Point an MCP client at <code>{location.origin}/mcp</code>, and sign in when it asks.
          </Empty>
        }
      >
        {(rows) => <Table label="Desktop clients" rows={rows} columns={columns} keyOf={({ id }) => id} />}
      </Loaded>
      <More pages={connections} />
      {asked?.to === 'renew' && (
        <Confirm
          title="Start a fresh run?"
          action="Start a fresh run"
          onClose={close}
          onConfirm={() => renew.mutateAsync({ params: { id: asked.id } })}
        >
          <p>
            Its labels and limits start clean. Begin a new conversation in the client first: the old one still holds
            whatever it read.
          </p>
        </Confirm>
      )}
      {asked?.to === 'disconnect' && (
        <Confirm
          title="Disconnect this client?"
          action="Disconnect"
          danger
          onClose={close}
          onConfirm={() => disconnect.mutateAsync({ params: { id: asked.id } })}
        >
          <p>Its tokens stop working, and its run is cancelled.</p>
        </Confirm>
      )}
    </Card>
  );
}
