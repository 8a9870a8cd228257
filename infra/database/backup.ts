import { masterKeysOf } from '../keys/in-use.ts';
import { BACKUP_FORMAT, type Header, type TableStart, withTrailer } from './backup-file.ts';
import { hasSluice, type Table, tablesToKeep, WHOLE_DATABASE } from './catalogue.ts';
import type { Query, Server } from './database.ts';

/** Together these bound a fetch. A longer row is fetched alone. */
const FETCH_ROWS = 500;
const SHORT_ROW_BYTES = 16 * 1024;

async function* linesOf(query: Query, { name, columns }: Table): AsyncGenerator<string> {
  yield `${JSON.stringify({ table: name, columns: columns.map((column) => column.name) } satisfies TableStart)}\n`;
  const line = `to_json(array[${columns.map((column) => `${column.name}::text`)}])::text`;
  // `offset 0` keeps the line from being made twice.
  await query(`
    declare dump no scroll cursor for
    select place::text, case when octet_length(line) <= ${SHORT_ROW_BYTES} then line end as line
    from (select ctid as place, ${line} as line from only ${name} offset 0) as lines`);
  for (let more = true; more; ) {
    const rows = await query<{ place: string; line: string | null }>(`fetch ${FETCH_ROWS} from dump`);
    yield rows.map((row) => (row.line === null ? '' : `${row.line}\n`)).join('');
    for (const { place } of rows.filter((row) => row.line === null)) {
      const [long] = await query(`select ${line} as line from only ${name} where ctid = $1`, [place]);
      yield `${long?.line}\n`;
    }
    more = rows.length === FETCH_ROWS;
  }
  await query('close dump');
}

async function* snapshot({ pool }: Server): AsyncGenerator<string> {
  const client = await pool.connect();
  const query: Query = async (text, values) => (await client.query(text, values)).rows;
  try {
    if (!(await hasSluice(query))) throw new Error('This database holds nothing of Sluice.');
    const names = (await tablesToKeep(query)).map(({ name }) => name);
    // The locks come before the snapshot, so that no migration rewrites a table under it. They hold up no service.
    await query(`
      begin isolation level repeatable read read only;
      ${WHOLE_DATABASE};
      lock table ${['sluice.migrations', ...names]} in access share mode`);
    const [moment] = await query<{ takenAt: Date; migrations: string[] }>(
      'select now() as "takenAt", array_agg(name order by name) as migrations from sluice.migrations',
    );
    const { takenAt, migrations } = moment as NonNullable<typeof moment>;
    const masterKeys = [...new Set((await masterKeysOf(query)).keyrings.map(({ masterKey }) => masterKey))];
    const header: Header = { format: BACKUP_FORMAT, takenAt: takenAt.toISOString(), migrations, masterKeys };
    yield `${JSON.stringify(header)}\n`;
    for (const table of await tablesToKeep(query)) yield* linesOf(query, table);
  } finally {
    // If this fails, the connection is gone, and the transaction with it.
    await query('rollback').catch(() => {});
    client.release();
  }
}

/** The whole database as of one moment, read as its owner while the services carry on. */
export function backUp(server: Server): AsyncGenerator<string> {
  return withTrailer(snapshot(server));
}
