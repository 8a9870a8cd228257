import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from './log.ts';

/** Runs `work` again and again, `pauseMs` apart, through any errors. The result stops it and waits for the last round. */
export function repeat(pauseMs: number, log: Logger, work: () => Promise<unknown>): () => Promise<void> {
  const stop = new AbortController();
  const rounds = (async () => {
    let failing = false;
    while (await sleep(pauseMs, true, { signal: stop.signal }).catch(() => false)) {
      try {
        await work();
        failing = false;
      } catch (err) {
        if (!failing) log.warn({ err }, 'background work failed and will be tried again');
        failing = true;
      }
    }
  })();
  return () => {
    stop.abort();
    return rounds;
  };
}
