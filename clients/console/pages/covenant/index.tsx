import { lazy, type ReactNode, Suspense } from 'react';
import { Route, Switch } from 'wouter';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Loaded, Skeleton } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './covenant.module.css';
import { useDraft } from './draft.ts';
import { DownloadFile } from './file.tsx';
import { History, Version } from './history.tsx';
import { Terms } from './terms.tsx';
import { TryCall } from './try-call.tsx';

const Edit = lazy(() => import('./edit.tsx'));

export default function Covenant(): ReactNode {
  const { can } = useSession();
  const inForce = useApi('getCovenant', {}, { live: true });
  const [draft] = useDraft();
  const { data } = inForce;
  const tabs = [
    { href: '/covenant', label: 'Rules' },
    {
      href: '/covenant/edit',
      label: (
        <>
          {can('tenant.apply') ? 'Edit' : 'Try a change'}
          {draft && <Badge tone="warn">Draft</Badge>}
        </>
      ),
    },
    { href: '/covenant/history', label: 'History' },
  ];
  return (
    <>
      <PageHeader
        title="Covenant"
        badges={data && <Badge tone="accent">Version {data.version}</Badge>}
        description={
          <>
            What agents may do.
            {data && (
              <>
                {' '}
                Last changed by <Text>{data.actor}</Text>, <Time at={data.time} />.
              </>
            )}
          </>
        }
        actions={can('tenant.apply') && <DownloadFile />}
      />
      <Tabs label="Covenant" tabs={tabs} />
      <Loaded query={inForce}>
        {(current) => (
          <Switch>
            <Route path="/covenant/edit">
              <Suspense
                fallback={
                  <Card flush>
                    <Skeleton lines={8} />
                  </Card>
                }
              >
                <Edit current={current} />
              </Suspense>
            </Route>
            <Route path="/covenant/history">
              <History current={current} />
            </Route>
            <Route path="/covenant/history/:version">
              {({ version }) => <Version version={Number(version)} current={current} />}
            </Route>
            <Route>
              <div className={styles.split}>
                <Terms terms={current} />
                <TryCall />
              </div>
            </Route>
          </Switch>
        )}
      </Loaded>
    </>
  );
}
