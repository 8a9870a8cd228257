import type { ReactNode } from 'react';
import { useAction } from '../../data/api.ts';
import { Confirm } from '../../ui/dialog.tsx';
import { Input } from '../../ui/form.tsx';

export function Revoke({ subject, onClose }: { subject?: string; onClose(): void }): ReactNode {
  const revoke = useAction('revokeTokens', { done: 'Their tokens are revoked' });
  return (
    <Confirm
      title="Revoke tokens"
      action="Revoke"
      danger
      onClose={onClose}
      onConfirm={(fields) => revoke.mutateAsync({ body: { subject: `${fields.get('subject')}` } })}
    >
      <Input
        label="Whose"
        name="subject"
        required
        defaultValue={subject}
        autoComplete="off"
        autoCapitalize="off"
        hint="The exact name of a person, a backend or an agent account."
      />
      <p>
        All their sign-ins, desktop connections and tokens end at once, and their agents' too. Whoever knows the
        password or secret can sign in again.
      </p>
    </Confirm>
  );
}
