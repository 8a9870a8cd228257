import { randomBytes } from 'node:crypto';
import type { Service } from '#contracts/bus';
import { Problem } from '#contracts/problems';
import { type Database, PLATFORM } from '../database/database.ts';
import type { Logger } from '../log.ts';
import { seal, unseal } from './cipher.ts';
import type { MasterKey } from './master-key.ts';

/** `id` names the master key that `wrapped` needs. */
interface Envelope {
  id: string;
  wrapped: string;
}

type Stored = Envelope & { generation: number };

/** Where master keys are kept: a file, or Vault. */
export interface Custodian {
  /** Whether a key with this id would be one of its own. */
  holds(id: string): boolean;
  /** The key that it would wrap with now. */
  currentId(): Promise<string>;
  wrap(plain: Buffer): Promise<Envelope>;
  unwrap(envelope: Envelope): Promise<Buffer>;
}

/** One generation: the master key that it was made under, and the secret that wraps while it is the newest. */
interface Generation {
  id: string;
  secret: string;
}

/**
 * A service's wrapping keys, kept in one row under its master key. Changing the master key rewrites that row and no
 * other, so a rotation is atomic. It also adds a generation, so that the old master key, even with an old copy of the
 * database, opens nothing that is wrapped afterwards.
 */
export class Keyring implements MasterKey {
  readonly #table: string;
  readonly #db: Database;
  /** The first wraps. */
  readonly #custodians: [Custodian, ...Custodian[]];
  readonly #log: Logger;
  #generations: Generation[] = [];
  #warnedOf: string | undefined;

  constructor(service: Service, db: Database, custodians: [Custodian, ...Custodian[]], log: Logger) {
    this.#table = `${service}.keyring`;
    this.#db = db;
    this.#custodians = custodians;
    this.#log = log;
  }

  async wrap(key: Buffer, context: string): Promise<string> {
    await this.#catchUp();
    const generation = this.#generations.length;
    return `${generation}.${seal(this.#secretOf(generation), key, context).toString('base64')}`;
  }

  async unwrap(wrapped: string, context: string): Promise<Buffer> {
    const [generation, sealed = ''] = wrapped.split('.');
    if (Number(generation) > this.#generations.length) await this.#catchUp();
    return unseal(this.#secretOf(Number(generation)), Buffer.from(sealed, 'base64'), context);
  }

  /**
   * Opens the keyring, and moves it to the current master key. It never moves back to a key that it has left, so
   * replicas whose settings differ during a rollout do not take it from each other.
   */
  async follow(): Promise<void> {
    const [custodian] = this.#custodians;
    const id = await custodian.currentId();
    const isKnown = (): boolean => this.#generations.some((generation) => generation.id === id);
    // This needs the old key at hand too, so a file that was overwritten by mistake takes nothing over.
    if (!isKnown()) await this.#open(await this.#read());
    if (isKnown()) return this.#warnUnlessUnder(id);

    const next = [...this.#generations, { id, secret: randomBytes(32).toString('base64') }];
    const envelope = await custodian.wrap(Buffer.from(JSON.stringify(next)));
    if (envelope.id !== id) return this.follow();
    // A key that may wrap and not unwrap would lock the service out at its next start.
    await custodian.unwrap(envelope);
    const stored = await this.#db.query(
      PLATFORM,
      `insert into ${this.#table} (generation, master_key, wrapped) values ($1, $2, $3)
       on conflict (singleton) do update
       set generation = excluded.generation, master_key = excluded.master_key, wrapped = excluded.wrapped, wrapped_at = now()
       where keyring.generation = excluded.generation - 1 returning true`,
      [next.length, id, envelope.wrapped],
    );
    if (stored.length === 0) return this.follow();
    this.#adopt(next);
    this.#log.info({ masterKey: id, generation: next.length }, 'the keyring was wrapped by a new master key');
  }

  #warnUnlessUnder(configured: string): void {
    const masterKey = this.#generations.at(-1)?.id;
    if (masterKey === configured || masterKey === this.#warnedOf) return;
    this.#warnedOf = masterKey;
    this.#log.warn(
      { masterKey, configured },
      'the keyring has left the configured master key and will not go back: keep the key that it is under',
    );
  }

  #secretOf(generation: number): Buffer {
    const found = this.#generations[generation - 1];
    if (!found) throw new Error(`${this.#table} has no generation ${generation}.`);
    return Buffer.from(found.secret, 'base64');
  }

  /** Openings may finish out of order. */
  #adopt(generations: Generation[]): void {
    if (generations.length > this.#generations.length) this.#generations = generations;
  }

  async #read(): Promise<Stored | undefined> {
    const text = `select generation, master_key as id, wrapped from ${this.#table}`;
    return (await this.#db.query<Stored>(PLATFORM, text))[0];
  }

  async #open(stored: Stored | undefined): Promise<void> {
    if (!stored) return;
    const custodian = this.#custodians.find((candidate) => candidate.holds(stored.id));
    if (!custodian) {
      throw new Error(
        `This database needs the master key ${stored.id}. Name its file with SLUICE_MASTER_KEY_FILE, or its Vault with SLUICE_VAULT_TRANSIT.`,
      );
    }
    try {
      this.#adopt(JSON.parse((await custodian.unwrap(stored)).toString()));
    } catch (error) {
      // A whole rotation may have passed since the row was read.
      const latest = await this.#read();
      if (latest?.generation === stored.generation) throw error;
      await this.#open(latest);
    }
  }

  /** The custodian is asked only if another replica has rotated, so a running service outlasts its absence. */
  async #catchUp(): Promise<void> {
    const stored = await this.#read();
    if (!stored || stored.generation <= this.#generations.length) return;
    await this.#open(stored).catch((err: unknown) => {
      this.#log.error({ err }, 'the keyring has changed and cannot be opened');
      throw new Problem('unavailable', 'The master key cannot be reached.', { retryAfterSeconds: 1 });
    });
  }
}
