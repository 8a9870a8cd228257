import type { MasterKeys } from '#contracts/operations/keys';
import type { Query } from '../database/database.ts';

/** Which master key each service's keyring is under. */
export async function masterKeysOf(query: Query): Promise<MasterKeys> {
  const rows = await query<{ service: string; masterKey: string; generation: number; since: Date }>(
    'select service, master_key as "masterKey", generation, wrapped_at as since from sluice.master_keys order by service',
  );
  return { keyrings: rows.map((row) => ({ ...row, since: row.since.toISOString() })) };
}
