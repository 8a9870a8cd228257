import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '../package-file.ts';
import type { Server } from './database.ts';

const MIGRATION_LOCK = 7420;

/** Applies the numbered migrations that the database lacks: all or none, and one process at a time. */
export async function migrate(
  { pool }: Server,
  directory: string = packageFile('infra/database/migrations'),
): Promise<void> {
  const files = (await readdir(directory)).sort();
  const client = await pool.connect();
  try {
    await client.query(`
      begin;
      set local lock_timeout = 0;
      set local idle_in_transaction_session_timeout = 0;
      select pg_advisory_xact_lock(${MIGRATION_LOCK});
      create schema if not exists sluice;
      create table if not exists sluice.migrations (name text primary key, applied_at timestamptz not null default now())`);
    const { rows } = await client.query<{ name: string }>('select name from sluice.migrations');
    const applied = rows.map(({ name }) => name);
    const unknown = applied.find((name) => !files.includes(name));
    if (unknown) throw new Error(`The database is from a newer release of Sluice: it has the migration ${unknown}.`);

    for (const name of files.filter((file) => !applied.includes(file))) {
      await client.query(await readFile(join(directory, name), 'utf8'));
      await client.query('insert into sluice.migrations (name) values ($1)', [name]);
    }
    await client.query('commit');
  } catch (error) {
    await client.query('rollback');
    throw error;
  } finally {
    client.release();
  }
}
