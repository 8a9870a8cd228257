// The ledger in blocks of a fixed size. Searches and figures take whole blocks from what the indexer made of them, and
// read the rest from the intake. So they miss nothing that is committed, however far behind the indexer is.
import type { EvidenceEvent } from '#contracts/events';
import type { Database } from '#infra/database/database';

/** Larger blocks are cheaper to index, and leave more for each search to read. Stored postings depend on it. */
export const BLOCK_EVENTS = 2048;

// One value comes back, not a row for each event. A line has no line feed in it.
const READ = `
  select string_agg(line, E'\\n' order by seq) as lines from evidence.events where seq >= $1 and seq < $2`;

/** Up to one block's worth, from `start`. */
export async function readEvents(db: Database, tenant: string, start: number): Promise<EvidenceEvent[]> {
  const [row] = await db.query<{ lines: string | null }>(tenant, READ, [start, start + BLOCK_EVENTS]);
  return row?.lines?.split('\n').map((line) => JSON.parse(line)) ?? [];
}
