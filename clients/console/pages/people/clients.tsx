import { Plus, Server } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { NewClient, RegisteredClient } from '#contracts/identity';
import { useAction, usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { CodeBlock, Id } from '../../ui/copy.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Input, TextArea } from '../../ui/form.tsx';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { isOutside, ManagedOutside } from './outside.tsx';
import { RoleBadges } from './roles.tsx';

const KINDS = { backend: 'Backend', web: 'Web app', native: 'Native app' };

function Register({ onRegistered, onClose }: { onRegistered(client: NewClient): void; onClose(): void }): ReactNode {
  const register = useAction('registerClient');
  const [kind, setKind] = useState<keyof typeof KINDS>('backend');
  async function send(fields: FormData): Promise<void> {
    const redirectUris = `${fields.get('uris') ?? ''}`.split(/\s+/).filter(Boolean);
    onRegistered(await register.mutateAsync({ body: { name: `${fields.get('name')}`.trim(), kind, redirectUris } }));
  }
  return (
    <Confirm title="Add an app or a backend" action="Add" onClose={onClose} onConfirm={send}>
      <Segments label="Kind" options={KINDS} value={kind} onChange={setKind} />
      <Input
        label="Name"
        name="name"
        required
        autoComplete="off"
        hint={
          kind === 'backend'
            ? 'It is the subject of its tokens. A backend can open runs for any of its users.'
            : 'People sign in to it with their own passwords.'
        }
      />
      {kind !== 'backend' && (
        <TextArea label="Redirect URIs" name="uris" mono required hint="One on each line. They must match exactly." />
      )}
    </Confirm>
  );
}

function Registered({ client: { id, secret }, onClose }: { client: NewClient; onClose(): void }): ReactNode {
  return (
    <Dialog title="It is registered" onClose={onClose}>
      <h3>Client id</h3>
      <CodeBlock what="the id">{id}</CodeBlock>
      {secret && (
        <>
          <h3>Client secret</h3>
          <CodeBlock what="the secret">{secret}</CodeBlock>
          <Notice tone="warn">The secret is shown only now.</Notice>
        </>
      )}
      <p className="quiet small">
        Point its OpenID library at <code>{location.origin}/.well-known/openid-configuration</code>.
      </p>
      <div className="row dialog-actions">
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

export function Clients(): ReactNode {
  const mayWrite = useSession().can('people.write');
  const clients = usePages('listClients', {}, { live: true });
  const remove = useAction('removeClient', { done: 'Removed' });
  const [isAdding, setAdding] = useState(false);
  const [added, setAdded] = useState<NewClient>();
  const [doomed, setDoomed] = useState<RegisteredClient>();
  if (isOutside(clients.error)) return <ManagedOutside />;

  const columns: Column<RegisteredClient>[] = [
    {
      header: 'Name',
      cell: ({ name }) => (
        <strong>
          <Text>{name}</Text>
        </strong>
      ),
    },
    { header: 'Kind', cell: ({ kind, shared }) => `${KINDS[kind]}${shared ? ", the operator's" : ''}` },
    { header: 'Id', cell: ({ id }) => <Id>{id}</Id> },
    {
      header: 'Roles or redirects',
      cell: ({ roles, redirectUris }) => (
        <>
          <RoleBadges roles={roles} />
          <code>
            <Text lines>{redirectUris.join('\n')}</Text>
          </code>
        </>
      ),
    },
    {
      header: '',
      numeric: true,
      cell: (client) =>
        mayWrite &&
        !client.shared && (
          <Button small kind="danger" onClick={() => setDoomed(client)}>
            Remove
          </Button>
        ),
    },
  ];
  return (
    <Card
      flush
      title="Apps and backends"
      actions={
        mayWrite && (
          <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
            Add
          </Button>
        )
      }
    >
      <Loaded
        query={clients}
        empty={
          <Empty icon={Server} title="No apps or backends yet">
            An app signs people in. A backend gets tokens with a secret of its own.
          </Empty>
        }
      >
        {(rows) => <Table label="Apps and backends" rows={rows} columns={columns} keyOf={({ id }) => id} />}
      </Loaded>
      <More pages={clients} />
      {isAdding && <Register onRegistered={setAdded} onClose={() => setAdding(false)} />}
      {added && !isAdding && <Registered client={added} onClose={() => setAdded(undefined)} />}
      {doomed && (
        <Confirm
          title="Remove this client?"
          action="Remove"
          danger
          onClose={() => setDoomed(undefined)}
          onConfirm={() => remove.mutateAsync({ params: { id: doomed.id } })}
        >
          <p>
            Every sign-in and token of{' '}
            <strong>
              <Text>{doomed.name}</Text>
            </strong>{' '}
            ends at once.
          </p>
        </Confirm>
      )}
    </Card>
  );
}
