import { createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { type Database, PLATFORM } from '#infra/database/database';
import type { MasterKey } from '#infra/keys/master-key';

const CONTEXT = 'provider-key';

/** What every replica of the provider shares. */
export interface ProviderKey {
  cookies: string;
  artifacts: Buffer;
  hash(...parts: string[]): string;
}

export async function openProviderKey(db: Database, masterKey: MasterKey): Promise<ProviderKey> {
  const [stored] = await db.query<{ wrapped: string }>(PLATFORM, 'select wrapped from identity.provider_key');
  if (!stored) {
    await db.query(PLATFORM, 'insert into identity.provider_key (wrapped) values ($1) on conflict do nothing', [
      await masterKey.wrap(randomBytes(32), CONTEXT),
    ]);
    return openProviderKey(db, masterKey);
  }
  const root = await masterKey.unwrap(stored.wrapped, CONTEXT);
  const keyFor = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', root, '', purpose, 32));
  const hashKey = keyFor('hashes');
  return {
    cookies: keyFor('cookies').toString('base64url'),
    artifacts: keyFor('artifacts'),
    hash: (...parts) => createHmac('sha256', hashKey).update(JSON.stringify(parts)).digest('base64url'),
  };
}
