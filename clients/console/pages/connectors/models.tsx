import { Check, CircleHelp, Cpu, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ModelView } from '#contracts/operations/models';
import { useApi } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { number } from '../../ui/format.ts';
import { Card, Facts } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';

const HEALTH = {
  healthy: (
    <Badge tone="good" icon={Check}>
      Healthy
    </Badge>
  ),
  failing: (
    <Badge tone="bad" icon={X}>
      Failing
    </Badge>
  ),
  unknown: <Badge icon={CircleHelp}>Not called yet</Badge>,
};

function Model({ model }: { model: ModelView }): ReactNode {
  const { name, health, since, local, price, fallback, contextTokens, maxOutputTokens, lastError } = model;
  const facts = {
    [health === 'failing' ? 'Failing since' : 'Healthy since']: since && <Time at={since} />,
    Runs: local ? 'On your machines' : 'At a provider',
    'Price for 1M tokens': price ? `${number(price.input)} in, ${number(price.output)} out` : 'Not set',
    Tokens: `${number(contextTokens)} of context, ${number(maxOutputTokens)} out`,
    'Falls back to': fallback.join(', ') || undefined,
    'Last error': lastError && (
      <>
        <Text lines fold={300}>
          {lastError.message}
        </Text>{' '}
        <span className="quiet">
          · <Time at={lastError.at} />
        </span>
      </>
    ),
  };
  return (
    <Card title={name} actions={HEALTH[health]}>
      <Facts facts={facts} />
    </Card>
  );
}

export function Models(): ReactNode {
  const models = useApi('listModels', {}, { live: true });
  return (
    <Loaded
      query={models}
      empty={
        <Card flush>
          <Empty icon={Cpu} title="No models yet">
            Add one under <code>models</code> in the tenant file. Its calls then cross the gate like any other.
          </Empty>
        </Card>
      }
    >
      {({ items }) => (
        <>
          <div className="grid">
            {items.map((model) => (
              <Model key={model.name} model={model} />
            ))}
          </div>
          <p className="quiet small">A model's health is that of its last real call. Nothing probes it.</p>
        </>
      )}
    </Loaded>
  );
}
