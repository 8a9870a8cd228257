import type { ReactNode } from 'react';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { CodeBlock } from '../../ui/copy.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Fields, Schema } from '../../ui/schema.tsx';
import { Loaded } from '../../ui/states.tsx';
import { curlOf } from './curl.ts';
import { Method } from './method.tsx';
import type { Endpoint } from './openapi.ts';

const PLACES = { path: 'In the path', query: 'In the query', header: 'Headers' };
const PROBLEM = { $ref: '#/components/schemas/Problem' };

function Callers({ action }: { action: string }): ReactNode {
  const roles = useApi('listRoles');
  if (action === 'gate') return <p>An agent, with its run's token. The gate decides each call.</p>;
  return (
    <Loaded query={roles} lines={1}>
      {({ items }) => (
        <>
          <div className="row">
            {items.map(
              ({ role, actions }) =>
                actions[action] && (
                  <Badge key={role} tone={actions[action] === 'own' ? 'neutral' : 'accent'}>
                    {role}
                    {actions[action] === 'own' && ': their own'}
                  </Badge>
                ),
            )}
          </div>
          <p className="quiet small">
            It needs the action <code>{action}</code>.
          </p>
        </>
      )}
    </Loaded>
  );
}

function Body({ content = {}, root }: { content?: Record<string, { schema: unknown }>; root: unknown }): ReactNode {
  const [type, body] = Object.entries(content)[0] ?? [];
  return type === 'application/json' ? (
    <Schema schema={body?.schema} root={root} />
  ) : (
    <p>
      Sent as <code>{type}</code>.
    </p>
  );
}

export function EndpointPage({ endpoint, root }: { endpoint: Endpoint; root: unknown }): ReactNode {
  const { tenant, isOperator } = useSession();
  const { operationId, method, path, summary, parameters, requestBody, responses } = endpoint;
  const [[status, answer] = [], ...others] = Object.entries(responses).filter(([code]) => code !== 'default');
  return (
    <>
      <PageHeader
        title={operationId}
        heading={<code>{path}</code>}
        badges={<Method>{method}</Method>}
        description={`${summary}.`}
        back={{ href: '/reference', label: 'API reference' }}
      />
      <Card title="Who may call it">
        <Callers action={endpoint['x-action']} />
      </Card>
      <Card title="Example">
        <CodeBlock what="the command">{curlOf(endpoint, root, isOperator ? tenant : undefined)}</CodeBlock>
        <p className="quiet small">
          Fill in any words in capitals. In the SDK, it is <code>{operationId}</code>.
        </p>
      </Card>
      {Object.entries(PLACES).map(([place, title]) => {
        const parts = parameters.filter((parameter) => parameter.in === place);
        return (
          parts.length > 0 && (
            <Card key={place} title={title}>
              <Fields parts={parts} root={root} />
            </Card>
          )
        );
      })}
      {requestBody && (
        <Card title="Body">
          <Body content={requestBody.content} root={root} />
        </Card>
      )}
      <Card title={`Answer: ${status}`}>
        {others.map(([code, { description }]) => (
          <p key={code} className="quiet small">
            Or {code}, with the same body. {description}
          </p>
        ))}
        <Body content={answer?.content} root={root} />
      </Card>
      <Card title="If it is refused">
        <Fields parts={[{ name: 'An RFC 9457 problem', schema: PROBLEM }]} root={root} />
      </Card>
    </>
  );
}
