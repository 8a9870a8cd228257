import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { compactDecrypt } from 'jose';
import type { JsonObject } from '#contracts/json';
import { PLATFORM } from '#infra/database/database';
import { deriveKey } from '#infra/keys/master-key';
import { sealSecret } from '#infra/sealed-secret';
import type { Ground } from '#infra/service';

const CONTEXT = 'sealing-key';

/** The key that secrets are sealed to before they reach the bus. All replicas share it, and only they can use it. */
export class SealingKey {
  readonly publicJwk: JsonObject;
  readonly #privateKey: KeyObject;

  private constructor(publicJwk: JsonObject, privateKey: KeyObject) {
    this.publicJwk = publicJwk;
    this.#privateKey = privateKey;
  }

  /** Every replica offers a key as it starts. The first one stored is the one that they all use. */
  static async load({ db, masterKey }: Ground): Promise<SealingKey> {
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await db.query(
      PLATFORM,
      'insert into executor.sealing_key (public_jwk, wrapped) values ($1, $2) on conflict do nothing',
      [
        { ...publicKey.export({ format: 'jwk' }), alg: 'ECDH-ES' },
        await masterKey.wrap(privateKey.export({ format: 'der', type: 'pkcs8' }), CONTEXT),
      ],
    );
    const [row] = await db.query(PLATFORM, 'select public_jwk, wrapped from executor.sealing_key');
    const key = await masterKey.unwrap(row?.wrapped, CONTEXT);
    return new SealingKey(row?.public_jwk, createPrivateKey({ key, format: 'der', type: 'pkcs8' }));
  }

  /** A key that every replica has too, with nothing more to store or back up. */
  derive(purpose: string): Buffer {
    return deriveKey(Buffer.from(this.#privateKey.export({ format: 'jwk' }).d as string, 'base64url'), purpose);
  }

  seal(tenant: string, name: string, value: string): Promise<string> {
    return sealSecret(this.publicJwk, tenant, name, value);
  }

  /** The value, if it was sealed to this key for this tenant and name. A secret cannot be moved to another row. */
  async unseal(tenant: string, name: string, sealed: string): Promise<string | undefined> {
    const opened = await compactDecrypt(sealed, this.#privateKey, {
      keyManagementAlgorithms: ['ECDH-ES'],
      contentEncryptionAlgorithms: ['A256GCM'],
    }).catch(() => undefined);
    if (opened?.protectedHeader.tenant !== tenant || opened.protectedHeader.name !== name) return undefined;
    return Buffer.from(opened.plaintext).toString();
  }
}
