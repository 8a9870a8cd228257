// Makes the postings and tallies of each block once it is full, away from the gate's commits. A block never changes,
// so replicas need no lock: the first to store one wins.
import { rowSource } from '#infra/database/arrays';
import { type Database, PLATFORM, parameters } from '#infra/database/database';
import { repeat } from '#infra/repeat';
import type { Ground } from '#infra/service';
import { BLOCK_EVENTS, readEvents } from './blocks.ts';
import { resumeCount } from './figures/store.ts';
import { postingsOf } from './search/postings.ts';

const LOOK_EVERY_MS = 500;

const BEHIND = `
  select tenant from evidence.heads left join evidence.indexed using (tenant)
  where heads.size >= coalesce(indexed.size, 0) + ${BLOCK_EVENTS}`;

async function indexBlock(db: Database, tenant: string): Promise<void> {
  const { committed, size, erased, count } = await resumeCount(db, tenant, 'latest');
  if (committed < size + BLOCK_EVENTS) return;
  const events = await readEvents(db, tenant, size);
  if (events.length < BLOCK_EVENTS) throw new Error(`The ledger lacks events after ${size}.`);
  if (!erased) count.add(events);

  const [values, $] = parameters();
  const tallies = count.tallies.map(({ by, startMs, tally }) => [by, `${startMs}`, JSON.stringify(tally)]);
  const moved = 'exists (select from moved)';
  const text = `
    with moved as (
      insert into evidence.indexed (size, unfinished) values (${$(size + BLOCK_EVENTS)}, ${$(count.unfinished)})
      on conflict (tenant) do update set size = excluded.size, unfinished = excluded.unfinished
      where indexed.size = ${$(size)} and indexed.erased = ${$(erased)} returning 1
    ), posted as (
      insert into evidence.postings (term, block, places)
      select term, ${$(size / BLOCK_EVENTS)}, places from ${rowSource('term bytea, places bytea', postingsOf(events), $)}
      where ${moved}
    )
    insert into evidence.tallies (grain, start_ms, tally)
    select grain, start_ms::bigint, tally from ${rowSource('grain, start_ms, tally', tallies, $)} where ${moved}
    on conflict (tenant, grain, start_ms) do update set tally = excluded.tally`;
  await db.query(tenant, text, values);
}

/** Tenants take turns, a block each, and one whose ledger cannot be read holds up no other. The result stops it. */
export function startIndexing({ db, log }: Ground): () => Promise<void> {
  const failing = new Set<string>();
  let stopped = false;

  async function takeTurn(tenant: string): Promise<void> {
    try {
      await indexBlock(db, tenant);
      failing.delete(tenant);
    } catch (err) {
      if (!failing.has(tenant)) log.error({ err, tenant }, 'a ledger could not be indexed and will be tried again');
      failing.add(tenant);
    }
  }

  const stopLooking = repeat(LOOK_EVERY_MS, log, async () => {
    for (let more = true; more && !stopped; ) {
      const behind = await db.query<{ tenant: string }>(PLATFORM, BEHIND);
      for (const { tenant } of behind) if (!stopped) await takeTurn(tenant);
      more = behind.some(({ tenant }) => !failing.has(tenant));
    }
  });
  return () => {
    stopped = true;
    return stopLooking();
  };
}
