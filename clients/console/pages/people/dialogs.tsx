import type { ReactNode } from 'react';
import type { Person } from '#contracts/identity';
import type { ResponseOf } from '#contracts/operations';
import { useAction } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/copy.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Input } from '../../ui/form.tsx';
import { dateTime } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { StandingFields, standingOf } from './standing.tsx';

export type Invitation = ResponseOf<'invitePerson'>;

interface Asking {
  person: Person;
  onClose(): void;
}

interface Inviting {
  onInvited(invitation: Invitation): void;
}

export function Invite({ onInvited, onClose }: Inviting & Pick<Asking, 'onClose'>): ReactNode {
  const invite = useAction('invitePerson');
  async function send(fields: FormData): Promise<void> {
    const names = {
      subject: `${fields.get('subject')}`.trim(),
      username: `${fields.get('username')}`.trim() || undefined,
    };
    onInvited(await invite.mutateAsync({ body: { ...names, ...standingOf(fields) } }));
  }
  return (
    <Confirm title="Invite a person" action="Make the link" onClose={onClose} onConfirm={send}>
      <Input
        label="Name in the ledger"
        name="subject"
        required
        autoComplete="off"
        autoCapitalize="off"
        hint="It stays there for ever, even after an erasure. A short id is better than an email address."
      />
      <Input
        label="Username (optional)"
        name="username"
        autoComplete="off"
        autoCapitalize="off"
        hint="What they sign in with, if not that name."
      />
      <StandingFields />
    </Confirm>
  );
}

export function InvitationLink({
  invitation: { person, url, expiresAt },
  onClose,
}: {
  invitation: Invitation;
  onClose(): void;
}): ReactNode {
  return (
    <Dialog title="Pass this link on" onClose={onClose}>
      <p>
        It sets the password of{' '}
        <strong>
          <Text>{person.username}</Text>
        </strong>
        , once, until {dateTime(expiresAt)}. Sluice sends no mail.
      </p>
      <CodeBlock what="the link">{url}</CodeBlock>
      <Notice tone="warn">It is shown only now. Whoever opens it can sign in as them.</Notice>
      <div className="row dialog-actions">
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

export function Reinvite({ person: { subject, state }, onInvited, onClose }: Asking & Inviting): ReactNode {
  const reinvite = useAction('reinvitePerson');
  return (
    <Confirm
      title="Make a new link?"
      action="Make the link"
      onClose={onClose}
      onConfirm={() => reinvite.mutateAsync({ params: { subject }, body: {} }).then(onInvited)}
    >
      <p>
        Earlier links for{' '}
        <strong>
          <Text>{subject}</Text>
        </strong>{' '}
        stop working.
        {state === 'ACTIVE' &&
          ' Their password works until they use the new one, which also signs them out everywhere.'}
      </p>
    </Confirm>
  );
}

function Yourself({ person }: { person: Person }): ReactNode {
  return (
    person.subject === useSession().subject && (
      <Notice tone="warn">This is you. Without the admin role, you cannot undo this.</Notice>
    )
  );
}

export function ChangeRoles({ person, onClose }: Asking): ReactNode {
  const change = useAction('changePerson', { done: 'Their roles are saved' });
  return (
    <Confirm
      title="Change roles"
      action="Save roles"
      onClose={onClose}
      onConfirm={async (fields) =>
        change.mutateAsync({ params: { subject: person.subject }, body: standingOf(fields) })
      }
    >
      <p>
        Taking anything away signs{' '}
        <strong>
          <Text>{person.subject}</Text>
        </strong>{' '}
        out everywhere, and stops their agents.
      </p>
      <StandingFields of={person} />
      <Yourself person={person} />
    </Confirm>
  );
}

export function Remove({ person, onClose }: Asking): ReactNode {
  const remove = useAction('removePerson', { done: 'Removed' });
  return (
    <Confirm
      title="Remove this person?"
      action="Remove"
      danger
      onClose={onClose}
      onConfirm={() => remove.mutateAsync({ params: { subject: person.subject } })}
    >
      <p>
        <strong>
          <Text>{person.subject}</Text>
        </strong>{' '}
        is signed out everywhere, their agents stop, and their credentials are deleted. Their runs and memories stay
        until you erase them, under Memory.
      </p>
      <Yourself person={person} />
    </Confirm>
  );
}
