import { ShieldCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { usePages } from '../../../data/api.ts';
import { dateTime } from '../../../ui/format.ts';
import { Empty, Loaded } from '../../../ui/states.tsx';
import { More } from '../../../ui/table.tsx';
import { Segments } from '../../../ui/tabs.tsx';
import { Call } from './call.tsx';
import { Happening } from './happening.tsx';
import type { RunProps } from './page.tsx';
import styles from './run.module.css';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export function Timeline({ run: { id: runId }, can }: RunProps): ReactNode {
  const [shown, show] = useState<'all' | 'denied'>('all');
  const query = { denied: shown === 'denied' || undefined };
  const entries = usePages('getTimeline', { params: { runId }, query }, { live: true });
  return (
    <>
      <div className="row spread">
        <Segments label="Show" options={{ all: 'Everything', denied: 'Denied calls' }} value={shown} onChange={show} />
        <span className="quiet small">Newest first</span>
      </div>
      <Loaded
        query={entries}
        empty={query.denied && <Empty icon={ShieldCheck} tone="good" title="No call was denied" />}
      >
        {(items) => (
          <ol className={styles.timeline} aria-label="Timeline">
            {items.map((entry) => (
              <li key={entry.seq}>
                <time dateTime={entry.time} title={dateTime(entry.time)}>
                  {clock.format(new Date(entry.time))}
                </time>
                {entry.kind === 'call' ? (
                  <Call runId={runId} call={entry} can={can} />
                ) : (
                  <Happening runId={runId} entry={entry} />
                )}
              </li>
            ))}
          </ol>
        )}
      </Loaded>
      <More pages={entries} />
    </>
  );
}
