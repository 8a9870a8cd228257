import type pg from 'pg';
import type { Database } from '#infra/database/database';

/**
 * Reads one page by walking an index. Until a table is analysed, which the embedded database never does, Postgres takes
 * every shelf to be tiny, and would sort the whole of one for each page.
 */
export function readInOrder<Row extends pg.QueryResultRow>(
  db: Database,
  tenant: string,
  text: string,
  values: unknown[],
): Promise<Row[]> {
  return db.transaction(tenant, async (query) => {
    await query('set local enable_sort = off');
    return query<Row>(text, values);
  });
}
