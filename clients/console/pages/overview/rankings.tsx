import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Overview } from '#contracts/figures';
import { number } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Text } from '../../ui/text.tsx';
import { searchLink } from '../evidence/filter.ts';
import { CONTROLS } from '../evidence/wording.ts';
import styles from './overview.module.css';

const COLOURS = { admitted: 'first', asked: 'warn', denied: 'bad' } as const;
const DECISIONS = ['admitted', 'asked', 'denied'] as const;

type Row = { name: string; href?: string } & Partial<Record<(typeof DECISIONS)[number], number>>;

function Ranked({
  title,
  rows,
  empty,
  approximate,
}: {
  title: string;
  rows: Row[];
  empty: string;
  approximate?: true;
}): ReactNode {
  const most = Math.max(...rows.map(({ admitted = 0, asked = 0, denied = 0 }) => admitted + asked + denied));
  return (
    <Card title={title}>
      {rows.length === 0 && <p className="quiet small">{empty}</p>}
      {rows.map(({ name, href, ...counts }) => {
        const made = DECISIONS.flatMap((decision) => (counts[decision] ? { decision, count: counts[decision] } : []));
        return (
          <div key={name} className={styles.share}>
            {href ? (
              <Link href={href}>
                <Text clip={60}>{name}</Text>
              </Link>
            ) : (
              <strong>{name}</strong>
            )}
            <span className="quiet">
              {made.map(({ decision, count }) => `${number(count)} ${decision}`).join(', ')}
            </span>
            <div className={styles.track}>
              {made.map(({ decision, count }) => (
                <span key={decision} data-colour={COLOURS[decision]} style={{ width: `${(100 * count) / most}%` }} />
              ))}
            </div>
          </div>
        );
      })}
      {approximate && (
        <p className="quiet small">There were too many names to keep them all, so these counts may be too low.</p>
      )}
    </Card>
  );
}

export function Denials({ overview: { total } }: { overview: Overview }): ReactNode {
  const rows = Object.entries(total.deniedBy).map(([control, denied]) => ({
    name: `Control ${control}: ${CONTROLS[Number(control) - 1]}`,
    denied,
  }));
  return <Ranked title="Where calls were denied" rows={rows} empty="Nothing was denied in this period." />;
}

export function Busiest({ overview, of }: { overview: Overview; of: 'tool' | 'rule' }): ReactNode {
  const { top, approximate } = overview[`${of}s`];
  const rows = top.map((row) => ({ ...row, href: searchLink({ [of]: row.name, from: overview.from }) }));
  return <Ranked title={`Busiest ${of}s`} rows={rows} approximate={approximate} empty="None in this period." />;
}
