import { useMutation } from '@tanstack/react-query';
import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '../data/session.ts';
import { signOut } from '../data/sign-in.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Facts } from '../ui/page.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { Segments } from '../ui/tabs.tsx';
import { Text } from '../ui/text.tsx';
import { applyTheme, THEMES, theme } from './theme.ts';

export function Account({ onClose }: { onClose(): void }): ReactNode {
  const { subject, tenant, roles } = useSession();
  const leaving = useMutation({ mutationFn: signOut });
  return (
    <Dialog title="Your account" onClose={onClose}>
      <Facts
        facts={{
          'Signed in as': <Text>{subject}</Text>,
          Tenant: tenant,
          Roles: roles.join(', '),
          Theme: <Segments label="Theme" options={THEMES} value={theme.use()} onChange={applyTheme} />,
        }}
      />
      <ErrorNotice error={leaving.error} />
      <Button icon={LogOut} busy={leaving.isPending} onClick={() => leaving.mutate()}>
        Sign out
      </Button>
    </Dialog>
  );
}
