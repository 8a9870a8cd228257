import type { ReactNode } from 'react';
import styles from './diff.module.css';
import { Gradual } from './gradual.tsx';
import { Text } from './text.tsx';

const MARKS: Record<string, { tone: string; words: string }> = {
  '+': { tone: 'good', words: 'Added: ' },
  '-': { tone: 'bad', words: 'Removed: ' },
  '@': { tone: 'neutral', words: 'Unchanged lines are left out' },
};

function Line({ line }: { line: string }): ReactNode {
  const sign = line.charAt(0);
  const mark = MARKS[sign];
  return (
    <div data-tone={mark?.tone}>
      <span aria-hidden>{sign === '@' ? '⋯' : sign}</span>
      {mark && <span className="unseen">{mark.words}</span>}
      {sign !== '@' && <Text lines>{line.slice(1)}</Text>}
    </div>
  );
}

/** Lines that begin with `+`, `-`, a space or `@@`. */
export function Diff({ lines }: { lines: string[] }): ReactNode {
  return (
    <div className={styles.diff}>
      <Gradual items={[...lines.entries()]} step={500}>
        {(shown) => shown.map(([at, line]) => <Line key={at} line={line} />)}
      </Gradual>
    </div>
  );
}
