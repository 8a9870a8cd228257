import { Bot, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView } from '#contracts/operations/agents';
import { useApi } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Schema } from '../../ui/schema.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';

function Agent({ agent: { name, kind, mode, description, input, output } }: { agent: AgentView }): ReactNode {
  const schema = input ?? output;
  return (
    <li className="stack tight">
      <div className="row">
        <strong>{name}</strong>
        {kind === 'workflow' ? (
          <Badge icon={Workflow}>Workflow</Badge>
        ) : (
          <Badge tone="accent" icon={Bot}>
            {mode === 'plan' ? 'Agent that plans first' : 'Agent'}
          </Badge>
        )}
      </div>
      {description && (
        <p className="quiet">
          <Text lines fold={400}>
            {description}
          </Text>
        </p>
      )}
      {schema && (
        <details>
          <summary>{input ? 'Its input' : 'Its answer'}</summary>
          <Schema schema={schema} />
        </details>
      )}
    </li>
  );
}

export function Agents(): ReactNode {
  const agents = useApi('listAgents', {}, { live: true });
  return (
    <Card flush>
      <Loaded
        query={agents}
        empty={
          <Empty icon={Bot} title="No agents or workflows yet">
            Sluice runs those under <code>agents</code> and <code>workflows</code> in the tenant file. An agent of your
            own needs only a token.
          </Empty>
        }
      >
        {({ items }) => (
          <Rows label="Agents and workflows">
            {items.map((agent) => (
              <Agent key={`${agent.kind} ${agent.name}`} agent={agent} />
            ))}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}
