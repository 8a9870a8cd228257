import { textArray } from '#infra/database/arrays';
import type { Database } from '#infra/database/database';

const INSERT = `
  with inserted as (
    insert into evidence.events (seq, time, type, run_id, subject, line)
    select (event->>'seq')::bigint, (event->>'time')::timestamptz, event->>'type', event->>'runId', event->>'subject', line
    from unnest($1::text[], $2::text[]) as given (columns, line), cast(columns as jsonb) as event
  )
  insert into evidence.heads (size) values ($3) on conflict (tenant) do update set size = excluded.size`;

/** Commits lines as the gateway does, through the gateway's own role. */
export function commit(db: Database, tenant: string, lines: string[]): Promise<unknown> {
  const events = lines.map((line) => JSON.parse(line));
  const columns = events.map((event) => JSON.stringify(event, ['seq', 'time', 'type', 'runId', 'subject']));
  return db.query(tenant, INSERT, [textArray(columns), textArray(lines), events.at(-1).seq + 1]);
}
