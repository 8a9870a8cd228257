import { ShieldOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Route, Switch } from 'wouter';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { PageHeader } from '../../ui/page.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Clients } from './clients.tsx';
import { PeopleList } from './list.tsx';
import { Revoke } from './revoke.tsx';
import { Roles } from './roles.tsx';

const tabs = [
  { href: '/people', label: 'People' },
  { href: '/people/clients', label: 'Apps and backends' },
  { href: '/people/roles', label: 'Roles' },
];

export default function People(): ReactNode {
  const { can } = useSession();
  const [isRevoking, setRevoking] = useState(false);
  return (
    <>
      <PageHeader
        title="People"
        description="Who can sign in, and what each may do."
        actions={
          can('token.revoke') && (
            <Button icon={ShieldOff} onClick={() => setRevoking(true)}>
              Revoke tokens
            </Button>
          )
        }
      />
      <Tabs label="People" tabs={tabs} />
      <Switch>
        <Route path="/people/clients" component={Clients} />
        <Route path="/people/roles" component={Roles} />
        <Route component={PeopleList} />
      </Switch>
      {isRevoking && <Revoke onClose={() => setRevoking(false)} />}
    </>
  );
}
