// Reads of the intake, by the few indexes that the gate's commits can afford.
import type { EventFilter, EventQuery, LedgerEntry } from '#contracts/ledger';
import { periodOf, type Term } from '#contracts/proof/filter';
import type { Database } from '#infra/database/database';

/** The positions from `start` up to, but not including, `end`, and how many to take from which side. */
export interface Stretch {
  start: number;
  end: number;
  limit: number;
  newestFirst?: boolean;
}

/** Every effect writes these, so the index of types leaves them out. */
const COMMON_TYPES = ['effect.admitted', 'effect.settled'];

/**
 * A plan is made once, perhaps while the table is empty, so the choice of index is not left to estimates. Each search
 * asks for an order that only one index has, with sorting turned off. `= any` hides from the planner that the leading
 * column has one value, which would let the primary key give that order too.
 */
const NO_SORTING = `select set_config('enable_sort', 'off', true)`;

function searchBy(condition: string, columns: string[]): Record<'up' | 'down', string> {
  const inOrder = (direction: string): string => `
    select seq, line from evidence.events
    where ${condition} and seq >= $1 and seq < $2
      and ($4::text[] is null or run_id = any($4))
      and ($5::text[] is null or subject = any($5))
      and ($6::text[] is null or type = any($6))
    order by ${columns.map((column) => `${column} ${direction}`)} limit $3`;
  return { up: inOrder('asc'), down: inOrder('desc') };
}

const BY_RUN = searchBy('run_id = any($4)', ['run_id', 'seq']);
const BY_SUBJECT = searchBy('subject = any($5)', ['subject', 'seq']);
const BY_RARE_TYPE = searchBy(`type = any($6) and type not in ('${COMMON_TYPES.join("', '")}')`, ['type', 'seq']);
const IN_ORDER = searchBy('true', ['seq']);

const AT = `
  select wanted.seq, line from unnest($1::bigint[]) as wanted (seq),
    lateral (select line from evidence.events where seq = wanted.seq limit 1) as found`;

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

function statementFor({ runId, subject, type }: EventFilter): typeof IN_ORDER {
  if (runId !== undefined) return BY_RUN;
  if (subject !== undefined) return BY_SUBJECT;
  return type === undefined || COMMON_TYPES.includes(type) ? IN_ORDER : BY_RARE_TYPE;
}

/** The positions to search. A period is found among the events committed by now, and no later one may slip in. */
export async function rangeOf(db: Database, { tenant, filter, start, end }: EventQuery): Promise<[number, number]> {
  const stop = end ?? Number.MAX_SAFE_INTEGER;
  if (!filter.from && !filter.to) return [start, stop];

  const { fromMs, toMs } = periodOf(filter);
  const [head] = await db.query<{ size: number }>(tenant, SIZE, [tenant]);
  const high = Math.min(stop, head?.size ?? 0);
  const firstAtOrAfter = async (ms: number): Promise<number> =>
    (await db.query<{ seq: number }>(tenant, FIRST_AT_OR_AFTER, [start, high, ms]))[0]?.seq ?? start;
  return [filter.from ? await firstAtOrAfter(fromMs) : start, filter.to ? await firstAtOrAfter(toMs) : high];
}

/** Whether one index here holds exactly the events that have these terms. */
export function answersAlone([term, ...others]: Term[]): boolean {
  if (!term) return true;
  const [facet, value] = term;
  const isIndexed = facet === 'runId' || facet === 'subject' || (facet === 'type' && !COMMON_TYPES.includes(value));
  return isIndexed && others.length === 0;
}

/** Heeds only the filter's run, subject and type. */
export function readIntake(
  db: Database,
  tenant: string,
  filter: EventFilter,
  stretch: Stretch,
): Promise<LedgerEntry[]> {
  const { start, end, limit, newestFirst } = stretch;
  const values = [filter.runId, filter.subject, filter.type].map((value) => (value === undefined ? null : [value]));
  return db.transaction(tenant, async (query) => {
    await query(NO_SORTING);
    return query<LedgerEntry>(statementFor(filter)[newestFirst ? 'down' : 'up'], [start, end, limit, ...values]);
  });
}

export async function entriesAt(db: Database, tenant: string, seqs: number[]): Promise<LedgerEntry[]> {
  return seqs.length === 0 ? [] : db.query(tenant, AT, [seqs]);
}
