// The operator belongs to no tenant, and works in one at a time.
import { Building2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { usePages } from '../data/api.ts';
import { CodeBlock } from '../ui/copy.tsx';
import { Input } from '../ui/form.tsx';
import { Loaded } from '../ui/states.tsx';
import { More } from '../ui/table.tsx';

const KEY = 'sluice-tenant';
const FILTER_FROM = 8;

/** The one that the address names, or else the one last used in this tab, or else in this browser. */
export function chooseTenant(existing: string[]): string | undefined {
  const named = new URLSearchParams(location.search).get('tenant');
  const wishes = [named, sessionStorage.getItem(KEY), localStorage.getItem(KEY), existing.length === 1 && existing[0]];
  const tenant = wishes.find((wish) => wish && existing.includes(wish)) || undefined;
  if (tenant) for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, tenant);
  return tenant;
}

/** Each link loads the console afresh, so that nothing of one tenant is ever shown as another's. */
export function TenantList({ current, path }: { current?: string; path: string }): ReactNode {
  const tenants = usePages('listTenants');
  const [filter, setFilter] = useState('');
  const none = (
    <>
      <p className="quiet">There are no tenants yet. Write a tenant file and apply it, then come back to this page.</p>
      <CodeBlock what="the commands">{'sluice init\nsluice apply tenant.yaml'}</CodeBlock>
    </>
  );
  return (
    <Loaded query={tenants} empty={none}>
      {(all) => (
        <>
          {all.length >= FILTER_FROM && (
            <Input label="Find a tenant" value={filter} onChange={({ target }) => setFilter(target.value)} />
          )}
          <div className="menu">
            {all
              .filter(({ tenant }) => tenant.includes(filter.toLowerCase()))
              .map(({ tenant }) => (
                <a key={tenant} href={`${path}?tenant=${tenant}`} aria-current={tenant === current || undefined}>
                  <Building2 />
                  {tenant}
                </a>
              ))}
          </div>
          <More pages={tenants} />
        </>
      )}
    </Loaded>
  );
}
