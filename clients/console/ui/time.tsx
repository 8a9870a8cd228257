import type { ReactNode } from 'react';
import { createStore } from '../data/store.ts';
import { dateTime, duration } from './format.ts';

const MINUTE_MS = 60_000;
const WEEK_MS = 7 * 86_400_000;
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

/** The time, each second. */
export function useNow(): number {
  return clock.use();
}

function relative(at: number, now: number): string {
  const distance = Math.abs(now - at);
  if (distance < MINUTE_MS) return at > now + 5000 ? 'in under a minute' : 'just now';
  if (distance > WEEK_MS) return day.format(at);
  return at < now ? `${duration(distance, 1)} ago` : `in ${duration(distance, 1)}`;
}

/** "5 min ago", kept up to date, with the full time on hover. */
export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {relative(Date.parse(at), useNow())}
    </time>
  );
}

/** "4 min 10 s left" */
export function Countdown({ until }: { until: string }): ReactNode {
  const left = Date.parse(until) - useNow();
  const words =
    left < 1000 ? 'No time left' : `${duration(left, left < 3_600_000 && left > 10 * MINUTE_MS ? 1 : 2)} left`;
  return (
    <time dateTime={until} title={dateTime(until)}>
      {words}
    </time>
  );
}
