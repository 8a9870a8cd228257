import { createPrivateKey, generateKeyPair, type KeyObject, randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { calculateJwkThumbprint, exportJWK, SignJWT } from 'jose';
import { identityLimits, type TokenKey } from '#contracts/identity';
import type { JsonObject } from '#contracts/json';
import { notFound } from '#contracts/problems';
import { AUDIENCE, ISSUER, type IssuedToken, type KeySet, type SignRequest } from '#contracts/tokens';
import { type Database, PLATFORM } from '#infra/database/database';
import type { MasterKey } from '#infra/keys/master-key';

interface StoredKey {
  generation: number;
  public_jwk: JsonObject & { kid: string };
  wrapped: string;
  signs_from: number;
}

export interface Signer {
  kid: string;
  key: KeyObject;
}

/** Among keys that are newest first, the one that signs. */
function due(stored: StoredKey[], now: number): StoredKey | undefined {
  return stored.find(({ signs_from }) => signs_from <= now) ?? stored.at(-1);
}

/** The database is asked each time which key signs, so replicas never disagree, and a retired key signs nothing more. */
export class SigningKeys {
  readonly #db: Database;
  readonly #masterKey: MasterKey;
  #unwrapped: Signer | undefined;

  constructor(db: Database, masterKey: MasterKey) {
    this.#db = db;
    this.#masterKey = masterKey;
  }

  async sign({ claims, lifetimeMs, notAfter = Number.POSITIVE_INFINITY }: SignRequest): Promise<IssuedToken> {
    const { kid, key } = await this.signer();
    const id = randomUUID();
    const now = this.#db.now();
    const latest = Math.min(notAfter, claims.visit?.endsAt ?? notAfter);
    const exp = Math.min(Math.ceil((now + lifetimeMs) / 1000), Math.floor(latest / 1000));
    // `iat` keeps its milliseconds, so that a revocation spares a token issued later in the same second.
    const token = await new SignJWT({ ...claims, iss: ISSUER, aud: AUDIENCE, jti: id, iat: now / 1000, exp })
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid })
      .sign(key);
    return { token, id, expiresAt: new Date(exp * 1000).toISOString() };
  }

  async signer(): Promise<Signer> {
    const stored = due(await this.#stored(), this.#db.now());
    if (!stored) return this.#create(1, 0).then(() => this.signer());
    const { kid } = stored.public_jwk;
    if (this.#unwrapped?.kid === kid) return this.#unwrapped;
    const der = await this.#masterKey.unwrap(stored.wrapped, `signing-key/${kid}`);
    this.#unwrapped = { kid, key: createPrivateKey({ key: der, type: 'pkcs8', format: 'der' }) };
    return this.#unwrapped;
  }

  async publish(): Promise<KeySet> {
    return { keys: (await this.#stored()).map(({ public_jwk }) => public_jwk) };
  }

  async list(): Promise<{ items: TokenKey[]; nextCursor: null }> {
    const stored = await this.#stored();
    const signing = due(stored, this.#db.now())?.generation ?? 0;
    const items = stored.map(
      ({ generation, public_jwk: { kid }, signs_from }): TokenKey => ({
        generation,
        kid,
        state: generation === signing ? 'SIGNING' : generation > signing ? 'NEXT' : 'VERIFYING',
        signsFrom: new Date(signs_from).toISOString(),
      }),
    );
    return { items, nextCursor: null };
  }

  /** The new key is published before it signs, so that no gateway meets a token that it cannot verify. */
  async rotate(): Promise<void> {
    const [newest] = await this.#stored();
    await this.#create((newest?.generation ?? 0) + 1, identityLimits.keyNoticeMs);
  }

  /** If the newest key goes, its successor is made first, and signs at once. */
  async retire(generations: number[]): Promise<void> {
    const held = (await this.#stored()).map(({ generation }) => generation);
    const unknown = generations.find((generation) => !held.includes(generation));
    if (unknown !== undefined) throw notFound(`token key ${unknown}`);
    const newest = Math.max(...held);
    if (generations.includes(newest)) await this.#create(newest + 1, 0);
    await this.#db.query(PLATFORM, 'delete from identity.signing_keys where generation = any ($1)', [generations]);
  }

  #stored(): Promise<StoredKey[]> {
    return this.#db.query<StoredKey>(PLATFORM, 'select * from identity.signing_keys order by generation desc');
  }

  /** Of replicas that race to make a generation, one wins and the others read its key. */
  async #create(generation: number, noticeMs: number): Promise<void> {
    const { publicKey, privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
    const jwk = await exportJWK(publicKey);
    const kid = await calculateJwkThumbprint(jwk);
    const der = privateKey.export({ type: 'pkcs8', format: 'der' });
    const wrapped = await this.#masterKey.wrap(der, `signing-key/${kid}`);
    await this.#db.query(PLATFORM, 'insert into identity.signing_keys values ($1, $2, $3, $4) on conflict do nothing', [
      generation,
      { ...jwk, kid, alg: 'RS256', use: 'sig' },
      wrapped,
      Math.floor(this.#db.now() + noticeMs),
    ]);
  }
}
