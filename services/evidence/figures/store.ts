import { type FiguresPeriod, GRAIN_MS, type Grain, type Overview } from '#contracts/figures';
import { notFound } from '#contracts/problems';
import type { Database } from '#infra/database/database';
import { BLOCK_EVENTS, readEvents } from '../blocks.ts';
import { Count } from './count.ts';
import { type StoredTally, Tally } from './tally.ts';

interface Progress {
  committed: number;
  /** How many events the stored tallies cover. */
  size: number;
  erased: boolean;
}

// One statement, so that the tallies are those of exactly `size` events.
function progressWith(tallies: string): string {
  return `
    select heads.size as committed, coalesce(indexed.size, 0) as size, coalesce(erased, false) as erased,
      coalesce(unfinished, '[]') as unfinished,
      (select coalesce(json_agg(json_build_array(grain, start_ms, tally::json)), '[]') from (${tallies}) as kept) as steps
    from evidence.heads left join evidence.indexed using (tenant) where tenant = $1`;
}

const OF_PERIOD = progressWith('select * from evidence.tallies where grain = $2 and start_ms >= $3 and start_ms < $4');
/** Time never decreases along a ledger, so no earlier hour or day can change. */
const LATEST = progressWith(
  Object.keys(GRAIN_MS)
    .map((by) => `(select * from evidence.tallies where grain = '${by}' order by start_ms desc limit 1)`)
    .join(' union all '),
);

export async function resumeCount(
  db: Database,
  tenant: string,
  of: FiguresPeriod | 'latest',
): Promise<Progress & { count: Count }> {
  type Row = Progress & { unfinished: string; steps: [Grain, number, StoredTally][] };
  const [row] = await (of === 'latest'
    ? db.query<Row>(tenant, LATEST, [tenant])
    : db.query<Row>(tenant, OF_PERIOD, [tenant, of.by, Date.parse(of.from), Date.parse(of.to)]));
  if (!row) throw notFound(`ledger for the tenant ${tenant}`);
  const { unfinished, steps, ...progress } = row;
  const kept = steps.map(([by, startMs, stored]) => ({ by, startMs, tally: new Tally().add(stored) }));
  return { ...progress, count: new Count(unfinished, kept) };
}

/** Covers every event committed before the call. */
export async function overviewOf(db: Database, tenant: string, period: FiguresPeriod): Promise<Overview> {
  const { committed, size, erased, count } = await resumeCount(db, tenant, period);
  if (erased) throw notFound(`tenant ${tenant}`);
  for (let start = size; start < committed; start += BLOCK_EVENTS) count.add(await readEvents(db, tenant, start));

  const total = new Tally();
  const series: Overview['series'] = [];
  for (let ms = Date.parse(period.from); ms < Date.parse(period.to); ms += GRAIN_MS[period.by]) {
    const tally = count.at(period.by, ms);
    total.add(tally);
    series.push({ start: new Date(ms).toISOString(), ...tally.figures });
  }
  return { ...period, total: total.figures, series, tools: total.tools.ranking, rules: total.rules.ranking };
}

/** For good: no more are made. The postings stay, as the ledger does. */
export async function eraseFigures(db: Database, tenant: string): Promise<void> {
  // This waits for a block that is being stored, and refuses any later one that was counted before it.
  await db.query(
    tenant,
    `insert into evidence.indexed (size, unfinished, erased) values (0, '[]', true)
     on conflict (tenant) do update set unfinished = '[]', erased = true`,
  );
  await db.query(tenant, 'delete from evidence.tallies');
}
