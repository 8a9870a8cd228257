import { Feed } from '../feed/feed.ts';
import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';

export function changeOperations(parts: Parts) {
  const feed = new Feed(parts);
  return {
    async followChanges(caller, { query, watcher }) {
      return feed.follow(caller, await caller.step(({ head }) => head.size), query.after, watcher?.signal);
    },
  } satisfies Partial<Handlers>;
}
