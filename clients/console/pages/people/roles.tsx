import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TenantRole } from '#contracts/shapes';
import { useApi } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Loaded } from '../../ui/states.tsx';

export const ROLES: Record<TenantRole, string> = {
  member: 'Starts runs, and sees their own.',
  approver: 'Also approves calls, and sees and cancels every run.',
  auditor: 'Reads runs, rules and evidence, and exports the ledger.',
  admin: 'All of that, and manages rules, secrets and people.',
  guest: 'A member for a time, with only the tools that you name.',
  backend: 'A server of yours, which opens runs on behalf of its users.',
  agent: 'Proposes calls, and can never approve one.',
};

export function RoleBadges({ roles }: { roles: string[] }): ReactNode {
  return roles.map((role) => (
    <span key={role}>
      <Badge tone={role === 'admin' ? 'accent' : 'neutral'}>{role}</Badge>{' '}
    </span>
  ));
}

export function Roles(): ReactNode {
  const roles = useApi('listRoles');
  return (
    <Card flush>
      <Loaded query={roles}>
        {({ items }) => (
          <Rows label="Roles">
            {Object.entries(ROLES).map(([role, meaning]) => (
              <li key={role} className="stack tight">
                <div className="row">
                  <RoleBadges roles={[role]} />
                  {meaning}
                </div>
                <details>
                  <summary className="quiet small">Its actions</summary>
                  <p className="row">
                    {Object.entries(items.find((each) => each.role === role)?.actions ?? {}).map(([action, scope]) => (
                      <Badge key={action} icon={Check}>
                        {action}
                        {scope === 'own' && ' (own)'}
                      </Badge>
                    ))}
                  </p>
                </details>
              </li>
            ))}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}
