import { Check, Link2, Mail, ShieldOff, Trash2, UserPlus, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Person } from '#contracts/identity';
import { usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { counted } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Countdown } from '../../ui/time.tsx';
import { ChangeRoles, type Invitation, InvitationLink, Invite, Reinvite, Remove } from './dialogs.tsx';
import { isOutside, ManagedOutside } from './outside.tsx';
import styles from './people.module.css';
import { Revoke } from './revoke.tsx';
import { RoleBadges } from './roles.tsx';

type Asked = { to: 'invite' } | { to: 'change' | 'reinvite' | 'revoke' | 'remove'; person: Person };

const columns: Column<Person>[] = [
  {
    header: 'Person',
    cell: ({ subject, username }) => (
      <>
        <strong>
          <Text>{subject}</Text>
        </strong>{' '}
        {username !== subject && (
          <span className="quiet">
            <Text>{username}</Text>
          </span>
        )}
      </>
    ),
  },
  {
    header: 'Roles',
    cell: ({ roles, visit }) => (
      <>
        <RoleBadges roles={roles} />
        {visit && (
          <span className="quiet small">
            {counted(visit.tools.length, 'tool')} · <Countdown until={new Date(visit.endsAt).toISOString()} />
          </span>
        )}
      </>
    ),
  },
  {
    header: 'State',
    cell: ({ state }) =>
      state === 'ACTIVE' ? (
        <Badge tone="good" icon={Check}>
          Active
        </Badge>
      ) : (
        <Badge tone="info" icon={Mail}>
          Invited
        </Badge>
      ),
  },
];

export function PeopleList(): ReactNode {
  const mayWrite = useSession().can('people.write');
  const people = usePages('listPeople', {}, { live: true });
  const [asked, ask] = useState<Asked>();
  const [invitation, setInvitation] = useState<Invitation>();
  if (isOutside(people.error)) return <ManagedOutside />;

  const onClose = (): void => ask(undefined);
  const actions: Column<Person> = {
    header: '',
    numeric: true,
    cell: (person) => (
      <span className={styles.actions}>
        <Button small onClick={() => ask({ to: 'change', person })}>
          Change roles
        </Button>
        <Button
          small
          kind="quiet"
          icon={Link2}
          label={person.state === 'ACTIVE' ? 'Reset password' : 'New link'}
          onClick={() => ask({ to: 'reinvite', person })}
        />
        <Button
          small
          kind="quiet"
          icon={ShieldOff}
          label="Revoke their tokens"
          onClick={() => ask({ to: 'revoke', person })}
        />
        <Button small kind="quiet" icon={Trash2} label="Remove" onClick={() => ask({ to: 'remove', person })} />
      </span>
    ),
  };
  return (
    <Card
      flush
      title="People"
      actions={
        mayWrite && (
          <Button kind="primary" icon={UserPlus} onClick={() => ask({ to: 'invite' })}>
            Invite
          </Button>
        )
      }
    >
      <Loaded
        query={people}
        empty={
          <Empty icon={Users} title="Nobody has been invited yet">
            An invitation is a link that sets a password, once.
          </Empty>
        }
      >
        {(rows) => (
          <Table
            label="People"
            rows={rows}
            columns={mayWrite ? [...columns, actions] : columns}
            keyOf={({ subject }) => subject}
          />
        )}
      </Loaded>
      <More pages={people} />
      {asked?.to === 'invite' && <Invite onInvited={setInvitation} onClose={onClose} />}
      {asked?.to === 'reinvite' && <Reinvite person={asked.person} onInvited={setInvitation} onClose={onClose} />}
      {asked?.to === 'change' && <ChangeRoles person={asked.person} onClose={onClose} />}
      {asked?.to === 'revoke' && <Revoke subject={asked.person.subject} onClose={onClose} />}
      {asked?.to === 'remove' && <Remove person={asked.person} onClose={onClose} />}
      {invitation && !asked && <InvitationLink invitation={invitation} onClose={() => setInvitation(undefined)} />}
    </Card>
  );
}
