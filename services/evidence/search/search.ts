import type { EventQuery, LedgerEntry } from '#contracts/ledger';
import { fits, termsOf } from '#contracts/proof/filter';
import type { Database } from '#infra/database/database';
import { BLOCK_EVENTS } from '../blocks.ts';
import { answersAlone, entriesAt, rangeOf, readIntake, type Stretch } from './intake.ts';
import { lookUp } from './postings.ts';

const INDEXED = 'select size from evidence.indexed';

/** Tries each event that the intake's own columns do not rule out. */
async function sift(db: Database, { tenant, filter }: EventQuery, stretch: Stretch): Promise<LedgerEntry[]> {
  const found: LedgerEntry[] = [];
  const rest = { ...stretch, limit: BLOCK_EVENTS };
  for (;;) {
    const entries = await readIntake(db, tenant, filter, rest);
    for (const entry of entries) {
      if (fits(filter, JSON.parse(entry.line)) && found.push(entry) === stretch.limit) return found;
    }
    const last = entries[BLOCK_EVENTS - 1];
    if (!last) return found;
    if (rest.newestFirst) rest.end = last.seq;
    else rest.start = last.seq + 1;
  }
}

/** The events that fit, in the order asked for. There are fewer than `limit` only when there are no more. */
export async function search(db: Database, request: EventQuery): Promise<LedgerEntry[]> {
  const { tenant, filter, limit, newestFirst } = request;
  // Postgres text cannot hold U+0000, so no stored type does.
  if (filter.type?.includes('\0')) return [];
  const [start, end] = await rangeOf(db, request);
  const terms = termsOf(filter);
  if (answersAlone(terms)) return readIntake(db, tenant, filter, { start, end, limit, newestFirst });

  const [{ size: indexed } = { size: 0 }] = await db.query<{ size: number }>(tenant, INDEXED);
  const older = {
    start,
    end: Math.min(end, indexed),
    find: async (stretch: Stretch) => entriesAt(db, tenant, await lookUp(db, tenant, terms, stretch)),
  };
  const newer = { start: Math.max(start, indexed), end, find: (stretch: Stretch) => sift(db, request, stretch) };

  const found: LedgerEntry[] = [];
  for (const { find, ...part } of newestFirst ? [newer, older] : [older, newer]) {
    if (part.start >= part.end || found.length === limit) continue;
    found.push(...(await find({ ...part, limit: limit - found.length, newestFirst })));
  }
  return found;
}
