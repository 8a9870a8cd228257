import { createPrivateKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';
import { calculateJwkThumbprint, exportJWK } from 'jose';
import type { JsonObject } from '#contracts/json';
import type { KeySet } from '#contracts/tokens';
import { type Database, PLATFORM } from '#infra/database/database';
import type { MasterKey } from '#infra/keys/master-key';

interface StoredKey {
  public_jwk: JsonObject & { kid: string };
  wrapped: string;
}

export interface SigningKeys {
  keySet: KeySet;
  signer: { kid: string; key: KeyObject };
}

/** Of replicas that race to make a generation, one wins and the others read its key. */
async function createKey(db: Database, masterKey: MasterKey, generation: number): Promise<void> {
  const { publicKey, privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  const jwk = await exportJWK(publicKey);
  const kid = await calculateJwkThumbprint(jwk);
  const wrapped = await masterKey.wrap(privateKey.export({ type: 'pkcs8', format: 'der' }), `signing-key/${kid}`);
  await db.query(PLATFORM, 'insert into identity.signing_keys values ($1, $2, $3) on conflict do nothing', [
    generation,
    { ...jwk, kid, alg: 'RS256', use: 'sig' },
    wrapped,
  ]);
}

export async function loadSigningKeys(db: Database, masterKey: MasterKey): Promise<SigningKeys> {
  const stored = await db.query<StoredKey>(
    PLATFORM,
    'select public_jwk, wrapped from identity.signing_keys order by generation desc',
  );
  const [newest] = stored;
  if (!newest) {
    await createKey(db, masterKey, 1);
    return loadSigningKeys(db, masterKey);
  }
  const { kid } = newest.public_jwk;
  const key = createPrivateKey({
    key: await masterKey.unwrap(newest.wrapped, `signing-key/${kid}`),
    type: 'pkcs8',
    format: 'der',
  });
  return { keySet: { keys: stored.map(({ public_jwk }) => public_jwk) }, signer: { kid, key } };
}
