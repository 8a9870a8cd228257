// The seven controls of the gate, and how far one call came through them.
import { Ban, Check, Hand, Minus } from 'lucide-react';
import type { ReactNode } from 'react';
import { controlNames } from '#contracts/controls';
import type { EntryOf } from '#contracts/timeline';
import styles from './call.module.css';

const APPROVAL = 5;

const MARKS = {
  passed: { tone: 'good', Icon: Check },
  waiting: { tone: 'warn', Icon: Hand },
  stopped: { tone: 'bad', Icon: Ban },
  'not reached': { tone: 'neutral', Icon: Minus },
};

type Call = Pick<EntryOf<'call'>, 'state' | 'denial'>;

function markOf({ state, denial }: Call, control: number): keyof typeof MARKS {
  const at = denial?.control ?? (state === 'AWAITING_APPROVAL' ? APPROVAL : Number.POSITIVE_INFINITY);
  if (control === at) return denial ? 'stopped' : 'waiting';
  return control < at ? 'passed' : 'not reached';
}

export function progressOf({ state, denial }: Call): string {
  if (denial) return `Stopped at control ${denial.control}, ${controlNames[denial.control - 1]}`;
  return state === 'AWAITING_APPROVAL' ? `Waiting at control ${APPROVAL}, approval` : 'Passed all seven controls';
}

/** Small enough for one line. The control that objects is taller, so that colour is not all that tells it. */
export function Gates({ call }: { call: Call }): ReactNode {
  return (
    <span className={styles.gates} role="img" aria-label={progressOf(call)} title={progressOf(call)}>
      {controlNames.map((name, at) => {
        const mark = markOf(call, at + 1);
        return <i key={name} data-mark={mark} data-tone={MARKS[mark].tone} />;
      })}
    </span>
  );
}

export function Controls({ call }: { call: Call }): ReactNode {
  return (
    <ol className={styles.controls} aria-label="The seven controls">
      {controlNames.map((name, at) => {
        const mark = markOf(call, at + 1);
        const { tone, Icon } = MARKS[mark];
        return (
          <li key={name} data-tone={tone}>
            <Icon />
            {name}
            <span className="unseen">: {mark}</span>
          </li>
        );
      })}
    </ol>
  );
}
