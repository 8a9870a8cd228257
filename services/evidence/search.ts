import type { EventFilter, EventQuery, LedgerEntry } from '#contracts/ledger';
import type { Database, Query } from '#infra/database/database';
import { periodOf } from './proof/period.ts';

/** Every effect writes these, so the index of types leaves them out. They are dense enough to find without one. */
const COMMON_TYPES = ['effect.admitted', 'effect.settled'];

/**
 * A plan is made once, perhaps while the table is empty, so the choice of index is not left to estimates. Each search
 * asks for an order that only one index has, with sorting turned off. `= any` hides from the planner that the leading
 * column has one value, which would let the primary key give that order too.
 */
const NO_SORTING = `select set_config('enable_sort', 'off', true)`;

function searchBy(condition: string, order: string): string {
  return `
    select seq, line from evidence.events
    where ${condition} and seq >= $1 and seq < $2
      and ($4::text[] is null or run_id = any($4))
      and ($5::text[] is null or subject = any($5))
      and ($6::text[] is null or type = any($6))
    order by ${order} limit $3`;
}

const BY_RUN = searchBy('run_id = any($4)', 'run_id, seq');
const BY_SUBJECT = searchBy('subject = any($5)', 'subject, seq');
const BY_RARE_TYPE = searchBy(`type = any($6) and type not in ('${COMMON_TYPES.join("', '")}')`, 'type, seq');
const IN_ORDER = searchBy('true', 'seq');

const SIZE = 'select size from evidence.heads where tenant = $1';

// Time never decreases along a ledger, so bisection does the work of an index that every event would have to pay for.
// The middle is a column of its own because, under row-level security, an expression may be kept from the index.
const FIRST_AT_OR_AFTER = `
  with recursive bounds (low, high, middle) as (
    select $1::bigint, $2::bigint, ($1 + $2) / 2
    union all
    select half.low, half.high, (half.low + half.high) / 2
    from bounds, lateral (
      select case when early then middle + 1 else low end, case when early then high else middle end
      from (select extract(epoch from time) * 1000 < $3 as early from evidence.events where seq = middle limit 1) probe
    ) as half (low, high)
    where bounds.low < bounds.high
  )
  select max(low) as seq from bounds`;

function statementFor({ runId, subject, type }: EventFilter): string {
  if (runId !== undefined) return BY_RUN;
  if (subject !== undefined) return BY_SUBJECT;
  return type === undefined || COMMON_TYPES.includes(type) ? IN_ORDER : BY_RARE_TYPE;
}

/** The positions to search. A period is found among the events committed by now, and no later one may slip in. */
async function rangeOf(query: Query, { tenant, filter, start, end }: EventQuery): Promise<[number, number]> {
  const stop = end ?? Number.MAX_SAFE_INTEGER;
  if (!filter.from && !filter.to) return [start, stop];

  const { fromMs, toMs } = periodOf(filter);
  const [head] = await query<{ size: number }>(SIZE, [tenant]);
  const high = Math.min(stop, head?.size ?? 0);
  const firstAtOrAfter = async (ms: number): Promise<number> =>
    (await query<{ seq: number }>(FIRST_AT_OR_AFTER, [start, high, ms]))[0]?.seq ?? start;
  return [filter.from ? await firstAtOrAfter(fromMs) : start, filter.to ? await firstAtOrAfter(toMs) : high];
}

/** The events that fit, in ledger order. There are fewer than `limit` only when there are no more. */
export async function search(db: Database, request: EventQuery): Promise<LedgerEntry[]> {
  const { tenant, filter, limit } = request;
  // Postgres text cannot hold U+0000, so no stored type does.
  if (filter.type?.includes('\0')) return [];
  const values = [filter.runId, filter.subject, filter.type].map((value) => (value === undefined ? null : [value]));

  return db.transaction(tenant, async (query) => {
    await query(NO_SORTING);
    return query<LedgerEntry>(statementFor(filter), [...(await rangeOf(query, request)), limit, ...values]);
  });
}
