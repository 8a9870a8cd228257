import type { ReactNode } from 'react';
import { useSession } from '../../data/session.ts';
import { LinkButton } from '../../ui/button.tsx';
import { Card } from '../../ui/page.tsx';
import styles from './overview.module.css';

const STEPS = [
  {
    title: 'Connect a tool',
    words: 'An HTTP API, an OpenAPI document or an MCP server.',
    href: '/connectors',
    link: 'See connectors',
  },
  {
    title: 'Say what agents may do',
    words: 'Whatever the covenant does not allow is denied.',
    href: '/covenant',
    link: 'Open the covenant',
  },
  {
    title: 'Start a run',
    words: 'Each call it makes crosses the gate, and is counted here.',
    href: '/runs',
    link: 'Go to runs',
  },
];

export function FirstRun(): ReactNode {
  const { can } = useSession();
  return (
    <Card title="No agent has made a call yet">
      <p className="quiet">Once one does, this page charts verdicts, spend, approval waits and latency.</p>
      {can('tenant.apply') && (
        <ol className={`plain-list ${styles.start}`}>
          {STEPS.map(({ title, words, href, link }) => (
            <li key={href}>
              <strong>{title}</strong>
              <span className="quiet small">{words}</span>
              <LinkButton href={href}>{link}</LinkButton>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}
