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
