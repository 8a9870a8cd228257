// A conversation: this run's exchange, below those of the runs that it continues.
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import { useApi } from '../../../data/api.ts';
import { Button } from '../../../ui/button.tsx';
import { Loaded, Notice } from '../../../ui/states.tsx';
import { Attention } from './attention.tsx';
import { Composer } from './composer.tsx';
import { Exchange } from './exchange.tsx';
import type { RunProps } from './page.tsx';

const EARLIER_RUNS = 3;
const NEAR_END_PX = 120;

function Earlier({ runId, can, left }: { runId: string; can: RunProps['can']; left: number }): ReactNode {
  const [shown, setShown] = useState(left);
  const earlier = useApi('getRun', { params: { runId } }, { enabled: shown > 0 });
  if (shown === 0)
    return (
      <div className="more">
        <Button small onClick={() => setShown(EARLIER_RUNS)}>
          Show earlier messages
        </Button>
      </div>
    );
  return (
    <Loaded query={earlier} lines={2}>
      {(run) => (
        <>
          {run.continues && <Earlier runId={run.continues} can={can} left={shown - 1} />}
          <Exchange run={run} can={can} isEarlier />
        </>
      )}
    </Loaded>
  );
}

export function Chat({ run, can }: RunProps): ReactNode {
  const chat = useRef<HTMLDivElement>(null);
  const [wasLive] = useState(!run.sealedAt);
  // The page follows a live run as it grows, unless its reader has scrolled up.
  useEffect(() => {
    if (!wasLive || !chat.current) return;
    let height = 0;
    const observer = new ResizeObserver(([entry]) => {
      const { bottom = 0, height: now = 0 } = entry?.target.getBoundingClientRect() ?? {};
      if (bottom - (now - height) < innerHeight + NEAR_END_PX && bottom > innerHeight - NEAR_END_PX)
        scrollBy(0, bottom - innerHeight + NEAR_END_PX);
      height = now;
    });
    observer.observe(chat.current);
    return () => observer.disconnect();
  }, [wasLive]);

  return (
    <div ref={chat} className="stack">
      {run.continues && <Earlier runId={run.continues} can={can} left={EARLIER_RUNS} />}
      <Exchange run={run} can={can} />
      <Attention run={run} can={can} />
      {run.continuedBy && (
        <Notice>
          This conversation goes on in <Link href={`/runs/${run.continuedBy}`}>a later run</Link>.
        </Notice>
      )}
      <Composer run={run} can={can} />
    </div>
  );
}
