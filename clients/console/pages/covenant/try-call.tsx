import { useMutation } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import type { Covenant } from '#contracts/covenant';
import type { Explanation, Scenario } from '#contracts/covenant-tools';
import type { JsonObject } from '#contracts/json';
import { parseYaml } from '#contracts/yaml-text';
import { api, useApi } from '../../data/api.ts';
import { Badge, StateBadge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Checkbox, Input, TextArea } from '../../ui/form.tsx';
import { Card } from '../../ui/page.tsx';
import { ErrorNotice, Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './covenant.module.css';

const VERDICTS = {
  allow: ['good', 'It would run'],
  ask: ['warn', 'A person would be asked'],
  deny: ['bad', 'It would be denied'],
  invalid: ['bad', 'The arguments do not fit the tool'],
} as const;

function scenarioOf(fields: FormData): Scenario {
  const {
    value,
    faults: [fault],
  } = parseYaml(`${fields.get('args')}`);
  if (fault) throw new Error(`Line ${fault.line} of the arguments: ${fault.message}`);
  return {
    request: `${fields.get('request')}` || undefined,
    tainted: fields.has('tainted'),
    private: fields.has('private'),
    calls: [{ tool: `${fields.get('tool')}`.trim(), args: (value ?? {}) as JsonObject }],
  };
}

function Verdicts({ of: { verdict, reason, controls } }: { of: Explanation }): ReactNode {
  const [tone, title] = VERDICTS[verdict];
  return (
    <>
      <Notice tone={tone} title={title}>
        <Text>{reason}</Text>
      </Notice>
      <ol className={styles.controls} aria-label="The controls">
        {controls.map((each) => (
          <li key={each.control}>
            <div className="row spread">
              <span>
                {each.control}. {each.name}
              </span>
              {each.verdict === 'skipped' ? <Badge>Skipped</Badge> : <StateBadge state={each.verdict} />}
            </div>
            {each.reason && each.reason !== reason && (
              <p className="quiet small">
                <Text>{each.reason}</Text>
              </p>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}

/** With a `draft`, the call is judged by that, once it has a `covenant` with no errors. */
export function TryCall({ draft }: { draft?: { covenant: Covenant | undefined } }): ReactNode {
  const [wantsTools, setWantsTools] = useState(false);
  const tools = useApi('listTools', { query: { limit: 1000 } }, { enabled: wantsTools });
  const list = useId();
  const { mutate, data, error, isPending, variables } = useMutation({
    mutationFn: ({ fields, covenant }: { fields: FormData; covenant?: Covenant }) =>
      api.call('explainCalls', { body: { covenant, scenarios: [scenarioOf(fields)] } }),
  });
  const explanation = variables?.covenant === draft?.covenant ? data?.scenarios[0]?.calls[0] : undefined;
  return (
    <Card title="Try a call">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate({ fields: new FormData(event.currentTarget), ...draft });
        }}
      >
        <Input
          label="Tool"
          name="tool"
          mono
          required
          list={list}
          autoComplete="off"
          autoCapitalize="off"
          onFocus={() => setWantsTools(true)}
        />
        <datalist id={list}>
          {tools.data?.items.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <TextArea
          label="Arguments"
          name="args"
          mono
          spellCheck={false}
          autoCapitalize="off"
          placeholder="amount: 75"
          hint="YAML or JSON"
        />
        <Input label="The person's request" name="request" hint="A value that is in it counts as theirs." />
        <div>
          <Checkbox name="tainted" label="The run has read untrusted content" />
          <Checkbox name="private" label="The run has read private data" />
        </div>
        <Button type="submit" icon={FlaskConical} busy={isPending} disabled={draft && !draft.covenant}>
          {draft ? 'Judge by the draft' : 'Judge it'}
        </Button>
      </form>
      <div className="stack" aria-live="polite">
        <ErrorNotice error={error} />
        {explanation ? (
          <Verdicts of={explanation} />
        ) : (
          <p className="quiet small">Each of the seven controls gives its verdict. Nothing is run.</p>
        )}
      </div>
    </Card>
  );
}
