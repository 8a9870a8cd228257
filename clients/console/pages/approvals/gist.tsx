import type { ReactNode } from 'react';
import type { ApprovalView } from '#contracts/views';
import { counted } from '../../ui/format.ts';
import { Text } from '../../ui/text.tsx';
import styles from './approvals.module.css';

const LINES = 3;
const CHARACTERS = 28;

export function titleOf({ calls }: ApprovalView): string {
  return calls.length > 1 ? `${calls.length} calls` : `${calls[0]?.tool}`;
}

/** Enough to tell one approval from another in a list: its first arguments, or the first calls of a set. */
export function Gist({ approval: { calls } }: { approval: ApprovalView }): ReactNode {
  const isSet = calls.length > 1;
  const lines = isSet
    ? calls.map(({ tool }, index) => [`${index + 1}`, tool] as const)
    : Object.entries(calls[0]?.args ?? {});
  return (
    <span className={styles.gist}>
      {lines.slice(0, LINES).map(([name, value]) => (
        <span key={name}>
          <span className="quiet">
            <Text clip={CHARACTERS}>{name}</Text>:
          </span>{' '}
          <Text clip={CHARACTERS}>
            {typeof value === 'string' ? value.replace(/\r?\n/g, ' ') : JSON.stringify(value)}
          </Text>
        </span>
      ))}
      {lines.length > LINES && (
        <span className="quiet">and {counted(lines.length - LINES, isSet ? 'more call' : 'more argument')}</span>
      )}
    </span>
  );
}
