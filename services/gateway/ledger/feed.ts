// The feed for log pipelines. Events are numbered with no gaps in the order of their commits, so a cursor misses none.
import { setTimeout as sleep } from 'node:timers/promises';
import { feedLimits } from '#contracts/feed';
import { sha256 } from '#contracts/json';
import type { LedgerEntry } from '#contracts/ledger';
import type { InputOf } from '#contracts/operations';
import { Problem } from '#contracts/problems';
import type { Caller } from '../access/credential.ts';
import type { Parts } from '../parts.ts';
import { ocsfOf } from './ocsf.ts';
import { periodOf } from './period.ts';
import { recordOf } from './record.ts';

const POLL_MS = 250;

function cursorAfter({ seq, line }: LedgerEntry): string {
  return `${seq + 1}-${sha256(line).slice(0, 16)}`;
}

/** After a restore, numbers are used again. Going on from one would skip the events that now come before it. */
async function requireSameHistory({ bus }: Parts, tenant: string, cursor: string, next: number): Promise<void> {
  const query = { tenant, filter: {}, start: Math.max(0, next - 1), limit: 1 };
  const [last] = (await bus.call('evidence.events', query)).entries;
  if (last && cursorAfter(last) === cursor) return;
  const restores = { tenant, filter: { type: 'tenant.restored' }, start: 0, end: next, limit: 1, newestFirst: true };
  const [restore] = (await bus.call('evidence.events', restores)).entries;
  const why = restore
    ? `It was last restored from a backup at event ${restore.seq}: to go on from there, use the cursor ${restore.seq}.`
    : "The cursor is another tenant's, or the ledger was rolled back or rewritten.";
  throw new Problem('conflict', `The ledger does not have the event that this cursor follows. ${why}`);
}

/** Events come as soon as there are any. An empty answer means that there were none in that time. */
export async function readFeed(
  parts: Parts,
  caller: Caller,
  { cursor = '0', from, format, limit = feedLimits.defaultEvents, wait = 0 }: InputOf<'readFeed'>['query'],
): Promise<AsyncGenerator<string>> {
  const { tenant } = caller;
  const filter = periodOf({ from });
  const deadline = Date.now() + wait * 1000;
  let start = Number.parseInt(cursor, 10);
  if (cursor.includes('-')) await requireSameHistory(parts, tenant, cursor, start);

  let entries: LedgerEntry[] = [];
  while (true) {
    const end = await caller.step((state) => state.head.size);
    if (end > start) ({ entries } = await parts.bus.call('evidence.events', { tenant, filter, start, end, limit }));
    if (entries.length > 0 || Date.now() >= deadline || parts.stopping.aborted) break;
    start = Math.max(start, end);
    await sleep(POLL_MS);
  }

  function lineOf(entry: LedgerEntry): string {
    const [after, record] = [cursorAfter(entry), recordOf(JSON.parse(entry.line))];
    return `${JSON.stringify(format === 'ocsf' ? ocsfOf(tenant, after, record) : { cursor: after, tenant, ...record })}\n`;
  }
  return (async function* () {
    yield entries.map(lineOf).join('');
  })();
}
