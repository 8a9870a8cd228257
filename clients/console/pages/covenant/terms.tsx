import { Gauge, Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Covenant, Limit, Rule } from '#contracts/covenant';
import type { CovenantVersion } from '#contracts/operations/covenant-versions';
import { Badge, StateBadge } from '../../ui/badge.tsx';
import { Id } from '../../ui/copy.tsx';
import { Gradual } from '../../ui/gradual.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './covenant.module.css';
import { approvalInWords, conditionInWords, limitInWords } from './words.ts';

function Tools({ patterns = '*' }: { patterns: Rule['allow'] }): ReactNode {
  if (patterns === '*') return <strong>Any tool</strong>;
  return (
    <code className={styles.tools}>
      <Text fold={400}>{[patterns].flat().join(', ')}</Text>
    </code>
  );
}

function Entry({
  badge,
  name,
  tools,
  children,
}: {
  badge: ReactNode;
  name: string;
  tools: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <li className={styles.entry}>
      {badge}
      <div className="stack tight">
        <div className="row spread">
          <span>{tools}</span>
          <span className="quiet small">
            <Text>{name}</Text>
          </span>
        </div>
        {children}
      </div>
    </li>
  );
}

function RuleEntry({ rule, at }: { rule: Rule; at: number }): ReactNode {
  const { id = `rules[${at}]`, allow, ask, deny, except, when = {}, otherwise, reason } = rule;
  const tools = (
    <>
      <Tools patterns={allow ?? ask ?? deny} />
      {except && (
        <>
          {' '}
          except <Tools patterns={except} />
        </>
      )}
    </>
  );
  return (
    <Entry badge={<StateBadge state={allow ? 'allow' : ask ? 'ask' : 'deny'} />} name={id} tools={tools}>
      {Object.entries(when).map(([fact, condition], index) => (
        <p key={fact}>
          <span className="quiet">{index === 0 ? 'when' : 'and'}</span>{' '}
          <Text fold={400}>{conditionInWords(rule, fact, condition)}</Text>
        </p>
      ))}
      {(ask || otherwise) && (
        <p>
          <span className="quiet">{otherwise ? 'otherwise it needs' : 'it needs'}</span> {approvalInWords(rule)}
        </p>
      )}
      {reason && (
        <p className="quiet">
          “<Text>{reason}</Text>”
        </p>
      )}
    </Entry>
  );
}

function LimitEntry({ limit, at }: { limit: Limit; at: number }): ReactNode {
  return (
    <Entry
      badge={
        <Badge tone="info" icon={Gauge}>
          Limit
        </Badge>
      }
      name={limit.id ?? `limits[${at}]`}
      tools={<Tools patterns={limit.tool} />}
    >
      <p>
        <Text>{limitInWords(limit)}</Text>
      </p>
    </Entry>
  );
}

function Layer({
  title,
  note,
  of: { rules = [], limits = [] },
}: {
  title: string;
  note: string;
  of: Covenant;
}): ReactNode {
  const entries = [
    ...[...rules.entries()].map(([at, rule]) => <RuleEntry key={`rule ${at}`} rule={rule} at={at} />),
    ...[...limits.entries()].map(([at, limit]) => <LimitEntry key={`limit ${at}`} limit={limit} at={at} />),
  ];
  return (
    <Card title={title} flush>
      {entries.length === 0 ? (
        <Empty icon={Scale} title="No rules or limits">
          {note}
        </Empty>
      ) : (
        <p className={styles.note}>{note}</p>
      )}
      {entries.length > 0 && <Gradual items={entries}>{(shown) => <Rows label={title}>{shown}</Rows>}</Gradual>}
    </Card>
  );
}

/** All that a tenant is held to, layer by layer. */
export function Terms({ terms }: { terms: Omit<CovenantVersion, 'version' | 'actor' | 'time'> }): ReactNode {
  const { covenant, presetRules, template, modules } = terms;
  const own = template
    ? 'These can only tighten the template. A tool that they do not name is left as the template has it.'
    : 'A call that no rule allows or asks about is denied. Order does not matter: deny wins, then ask, then allow.';
  return (
    <div className="stack">
      <Layer title="Your rules and limits" note={own} of={covenant} />
      {covenant.preset && (
        <Layer
          title={`From the preset ${covenant.preset}`}
          note="An allow of your own replaces the preset's for the tools that it names. Its asks always hold."
          of={{ rules: presetRules }}
        />
      )}
      {template && (
        <Layer
          title={`From the template ${template.name}`}
          note="The operator's. It says what is allowed at all, and only they can change it."
          of={template}
        />
      )}
      {modules.length > 0 && (
        <Card title="The operator's modules" flush>
          <p className={styles.note}>Each can deny a call or ask about it, and never allow one.</p>
          <Rows label="Modules">
            {modules.map(({ name, digest }) => (
              <li key={name} className="row spread">
                <strong>{name}</strong>
                <Id what="hash">{digest}</Id>
              </li>
            ))}
          </Rows>
        </Card>
      )}
      <p className="quiet small">
        Whatever a covenant says, a person is asked before files and shell touch a protected path or run a destructive
        command.
      </p>
    </div>
  );
}
