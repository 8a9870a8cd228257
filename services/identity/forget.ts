import { limits } from '#contracts/limits';
import { type Database, PLATFORM } from '#infra/database/database';

/** Removes all that is kept of a tenant. It is safe to run again, and a run that was cut short is finished by the next. */
export async function forgetTenant(db: Database, tenant: string): Promise<void> {
  await db.query(PLATFORM, 'update identity.clients set serves = array_remove(serves, $1) where $1 = any (serves)', [
    tenant,
  ]);
  await db.transaction(tenant, async (query) => {
    await query('delete from identity.people');
    await query('delete from identity.clients');
    await query(
      `delete from identity.artifacts where starts_with(account, $1 || '/') or starts_with(client, $1 || '.')`,
      [tenant],
    );
  });
}

export async function forgetExpired(db: Database): Promise<void> {
  const now = db.now();
  await db.query(PLATFORM, 'delete from identity.artifacts where expires_at < $1', [now]);
  await db.query(PLATFORM, 'delete from identity.attempts where expires_at < $1', [now]);
  // A key goes once every token that it could have signed has expired.
  await db.query(
    PLATFORM,
    `delete from identity.signing_keys
     where generation < (select max(generation) from identity.signing_keys where signs_from < $1)`,
    [now - limits.maxTokenMs],
  );
}
