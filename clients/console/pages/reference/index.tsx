import { FileJson, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useRoute } from 'wouter';
import { Input } from '../../ui/form.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { matching } from '../../ui/search.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { EndpointPage } from './endpoint.tsx';
import { Method } from './method.tsx';
import { type Endpoint, useReference } from './openapi.ts';
import styles from './reference.module.css';

function Groups({ endpoints }: { endpoints: Endpoint[] }): ReactNode {
  if (endpoints.length === 0) return <Empty icon={SearchX} tone="neutral" title="No operation matches" />;
  return [...new Set(endpoints.flatMap(({ tags }) => tags))].sort().map((group) => (
    <Card key={group} flush title={group}>
      <Rows label={group}>
        {endpoints
          .filter(({ tags }) => tags.includes(group))
          .map(({ operationId, method, path, summary }) => (
            <li key={operationId} className={styles.endpoint}>
              <Method>{method}</Method>
              <Link href={`/reference/${operationId}`} className="row-link" aria-label={`${method} ${path}`}>
                <code>{path}</code>
              </Link>
              <span className="quiet">{summary}</span>
            </li>
          ))}
      </Rows>
    </Card>
  ));
}

export default function ApiReference(): ReactNode {
  const reference = useReference();
  const [, params] = useRoute('/reference/:id');
  const [search, setSearch] = useState('');
  const open = reference.data?.endpoints.find(({ operationId }) => operationId === params?.id);
  if (open) return <EndpointPage endpoint={open} root={reference.data?.root} />;
  return (
    <>
      <PageHeader
        title="API reference"
        description="Everything that this console does, it does through these."
        actions={
          <a className="button" href="/openapi.json" download>
            <FileJson />
            OpenAPI document
          </a>
        }
      />
      <Input
        type="search"
        label="Search the API"
        hideLabel
        placeholder="Search by path, name or purpose"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <Loaded query={reference} lines={8}>
        {({ endpoints }) => (
          <Groups
            endpoints={matching(endpoints, search, (each) =>
              [each.method, each.path, each.operationId, each.summary, each.tags].join(' '),
            )}
          />
        )}
      </Loaded>
    </>
  );
}
