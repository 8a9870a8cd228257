import { Bot, type LucideIcon, Plug, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView } from '#contracts/operations/agents';
import { useApi } from '../../../data/api.ts';
import { useSession } from '../../../data/session.ts';
import { CodeBlock } from '../../../ui/copy.tsx';
import { Card, PageHeader } from '../../../ui/page.tsx';
import { Loaded, Notice } from '../../../ui/states.tsx';
import { Text } from '../../../ui/text.tsx';
import { AgentForm } from './agent.tsx';
import { OutsideForm } from './outside.tsx';
import styles from './start.module.css';
import { WorkflowForm } from './workflow.tsx';

const MODEL = 'models:\n  main: { protocol: ollama, model: qwen3 }\n';

function HowToAdd(): ReactNode {
  const { can } = useSession();
  const models = useApi('listModels').data?.items;
  if (!models) return null;
  const lacks = models.length === 0 ? 'a model and an agent' : 'an agent';
  if (!can('tenant.apply'))
    return <Notice title="There is no agent to talk to yet">An admin can add {lacks} to the tenant's file.</Notice>;
  return (
    <Card title="There is no agent to talk to yet">
      <p>
        Add {lacks} to the tenant's file, allow <code>model.*</code> in its covenant, and run{' '}
        <code>sluice apply FILE</code>.
      </p>
      <CodeBlock what="the example">{`${models[0] ? '' : MODEL}agents:\n  assistant: { model: ${models[0]?.name ?? 'main'}, instructions: Be brief. }`}</CodeBlock>
    </Card>
  );
}

interface ChoiceProps {
  icon: LucideIcon;
  name: string;
  about: string;
  checked: boolean;
  onChange(): void;
}

function Choice({ icon: Icon, name, about, ...input }: ChoiceProps): ReactNode {
  return (
    <label className={styles.choice}>
      <Icon />
      <span>
        <strong>{name}</strong>
        <span className="quiet small">
          <Text lines clip={140}>
            {about}
          </Text>
        </span>
      </span>
      <input type="radio" name="worker" {...input} />
    </label>
  );
}

function Start({ definitions }: { definitions: AgentView[] }): ReactNode {
  // One past the last stands for an outside agent.
  const [at, choose] = useState(0);
  const chosen = definitions[at];
  return (
    <>
      {!definitions.some(({ kind }) => kind === 'agent') && <HowToAdd />}
      <div className={styles.start}>
        <fieldset className={styles.choices} aria-label="Who does the work">
          {definitions.map(({ kind, name, description }, index) => (
            <Choice
              key={`${kind} ${name}`}
              icon={kind === 'agent' ? Bot : Workflow}
              name={name}
              about={description ?? (kind === 'agent' ? 'An agent' : 'A workflow')}
              checked={index === at}
              onChange={() => choose(index)}
            />
          ))}
          <Choice
            icon={Plug}
            name="An outside agent"
            about="Your own program, with a token for this run"
            checked={!chosen}
            onChange={() => choose(definitions.length)}
          />
        </fieldset>
        <Card>
          {chosen?.kind === 'agent' && <AgentForm agent={chosen.name} />}
          {chosen?.kind === 'workflow' && <WorkflowForm key={chosen.name} workflow={chosen} />}
          {!chosen && <OutsideForm />}
        </Card>
      </div>
    </>
  );
}

export function StartPage(): ReactNode {
  const definitions = useApi('listAgents');
  const { can } = useSession();
  return (
    <>
      <PageHeader title="Start a run" back={{ href: '/runs', label: 'Runs' }} />
      {can('run.open') ? (
        <Loaded query={definitions}>{({ items }) => <Start definitions={items} />}</Loaded>
      ) : (
        <Notice title="Your role cannot start runs" />
      )}
    </>
  );
}
