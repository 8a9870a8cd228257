import { createPublicKey } from 'node:crypto';
import { ISSUER, type KeySet } from '#contracts/tokens';
import type { Bus } from '#infra/bus/bus';
import { type Database, PLATFORM } from '#infra/database/database';

const REFETCH_MS = 1000;

/** The issuer's public keys. The last set seen is kept in the database, so tokens verify while the issuer is down. */
export class IssuerKeys {
  readonly #bus: Bus;
  readonly #db: Database;
  #keySet: KeySet = { keys: [] };
  #fetching: Promise<void> = Promise.resolve();
  #nextFetchAt = 0;

  constructor(bus: Bus, db: Database) {
    this.#bus = bus;
    this.#db = db;
  }

  /** Fetches the keys again, unless that was done a moment ago: made-up key ids must not flood the issuer. */
  async refresh(): Promise<KeySet> {
    if (Date.now() >= this.#nextFetchAt) {
      this.#nextFetchAt = Date.now() + REFETCH_MS;
      this.#fetching = this.#fetch();
    }
    await this.#fetching;
    return this.#keySet;
  }

  /** The key with this id, as PEM. */
  async find(kid: unknown): Promise<string | undefined> {
    const among = ({ keys }: KeySet): KeySet['keys'][number] | undefined => keys.find((key) => key.kid === kid);
    const jwk = among(this.#keySet) ?? among(await this.refresh());
    return jwk && createPublicKey({ key: jwk, format: 'jwk' }).export({ type: 'spki', format: 'pem' }).toString();
  }

  async #fetch(): Promise<void> {
    const fetched = await this.#bus.call('identity.keys', {}, { timeoutMs: 1000 }).catch(() => undefined);
    const [stored] = await this.#db.query<{ key_set: KeySet }>(
      PLATFORM,
      `insert into gateway.issuer_keys as stored values ($1, coalesce($2::jsonb, '{"keys": []}'))
       on conflict (issuer) do update set key_set = coalesce($2::jsonb, stored.key_set) returning key_set`,
      [ISSUER, fetched],
    );
    this.#keySet = stored?.key_set ?? this.#keySet;
  }
}
