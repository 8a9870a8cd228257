import { RefreshCw, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConnectorView } from '#contracts/operations/setup';
import { useAction, useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { counted } from '../../ui/format.ts';
import { Gradual } from '../../ui/gradual.tsx';
import { Card, Facts, PageHeader } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty, ErrorNotice, Loaded, Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { Health, kindOf, Recent } from './health.tsx';
import { Held } from './held.tsx';
import { Tools } from './tools.tsx';

function Details({ of: connector }: { of: ConnectorView }): ReactNode {
  const { tenant } = useSession();
  // Asking for the status lists whatever has not been listed.
  const retry = useAction('getTenantStatus');
  const { name, ready, failure, warnings, held, tools } = connector;
  return (
    <>
      {(failure || !ready) && (
        <Notice
          tone="bad"
          title={ready ? 'Its last listing failed' : 'Its calls are refused until its tools are listed'}
        >
          <div className="row spread">
            <Text fold={600}>{failure ?? 'They have not been listed yet.'}</Text>
            {!ready && (
              <Button icon={RefreshCw} busy={retry.isPending} onClick={() => retry.mutate({ params: { tenant } })}>
                Try again
              </Button>
            )}
          </div>
        </Notice>
      )}
      <ErrorNotice error={retry.error} />
      <Card>
        <Facts facts={{ Kind: kindOf(connector), 'Recent calls': <Recent of={connector} /> }} />
      </Card>
      {held > 0 && <Held key={held} connector={name} />}
      {warnings.length > 0 && (
        <Card flush title={counted(warnings.length, 'warning')}>
          <Gradual items={warnings} step={10}>
            {(shown) => (
              <Rows label="Warnings">
                {shown.map((warning) => (
                  <li key={warning}>
                    <Text fold={600}>{warning}</Text>
                  </li>
                ))}
              </Rows>
            )}
          </Gradual>
        </Card>
      )}
      {ready && <Tools key={`${tools} tools`} connector={name} />}
    </>
  );
}

export function Connector({ name }: { name: string }): ReactNode {
  const connectors = useApi('listConnectors', {}, { live: true });
  const connector = connectors.data?.items.find((each) => each.name === name);
  return (
    <>
      <PageHeader
        title={connector?.name ?? 'Connector'}
        back={{ href: '/connectors', label: 'Connectors' }}
        badges={connector && <Health of={connector} />}
      />
      <Loaded query={connectors}>
        {() =>
          connector ? (
            <Details of={connector} />
          ) : (
            <Empty icon={SearchX} tone="neutral" title="There is no such connector" />
          )
        }
      </Loaded>
    </>
  );
}
