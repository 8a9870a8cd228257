import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Handover } from '#contracts/ledger';
import { Problem } from '#contracts/problems';
import { handoverText, originOf } from '#contracts/proof/statements';
import type { Ground } from '#infra/service';
import { NoteSigner } from './note-signer.ts';

const CACHED_SIGNERS = 10_000;
/** Bounds how long a seed that was erased can still sign. */
const CACHE_MS = 10 * 60_000;

const READ = 'select wrapped from evidence.signing_keys where key = $1';
const FIRST = 'select key from evidence.signing_keys where replaces is null';
const OFFERED = 'select from evidence.signing_keys where key = $1 and replaces = $2';
const CREATE = 'insert into evidence.signing_keys (key, replaces, wrapped) values ($1, $2, $3) on conflict do nothing';

/** The keys that sign ledgers, by their verifier keys. Each is durable before anyone hears of it. */
export class Signers {
  readonly #ground: Ground;
  readonly #opened: LRUCache<string, NoteSigner, { tenant: string; key: string }>;

  constructor(ground: Ground) {
    this.#ground = ground;
    this.#opened = new LRUCache({
      max: CACHED_SIGNERS,
      ttl: CACHE_MS,
      ignoreFetchAbort: true,
      fetchMethod: (_name, _stale, { context }) => this.#open(context.tenant, context.key),
    });
  }

  get(tenant: string, key: string): Promise<NoteSigner> {
    return this.#opened.forceFetch(`${tenant} ${key}`, { context: { tenant, key } });
  }

  /** A ledger's first key is made on first use. Replicas that race all get the same one. */
  async first(tenant: string): Promise<NoteSigner> {
    const [stored] = await this.#ground.db.query<{ key: string }>(tenant, FIRST);
    if (stored) return this.get(tenant, stored.key);
    await this.#create(tenant, null);
    return this.first(tenant);
  }

  /** Makes a key to follow the one in force. Nothing changes until the ledger records the handover. */
  async offer(tenant: string, previousKey: string): Promise<Handover> {
    const previous = await this.get(tenant, previousKey);
    const key = await this.#create(tenant, previousKey);
    return { previousKey, key, handover: previous.sign(handoverText(originOf(tenant), key)) };
  }

  /** The gateway writes the event, so only a key that was offered for this handover is taken on its word. */
  async successor(tenant: string, previous: NoteSigner, key: string): Promise<NoteSigner> {
    const offered = await this.#ground.db.query(tenant, OFFERED, [key, previous.verifierKey]);
    if (offered.length === 0) throw new Error('The ledger hands over to a key that was not made to follow its own.');
    return this.get(tenant, key);
  }

  async #create(tenant: string, replaces: string | null): Promise<string> {
    const { db, masterKey } = this.#ground;
    const seed = randomBytes(32);
    const { verifierKey: key } = new NoteSigner(originOf(tenant), seed);
    await db.query(tenant, CREATE, [key, replaces, await masterKey.wrap(seed, `ledger/${key}`)]);
    return key;
  }

  async #open(tenant: string, key: string): Promise<NoteSigner> {
    const { db, masterKey } = this.#ground;
    const [stored] = await db.query<{ wrapped: string }>(tenant, READ, [key]);
    if (!stored) throw new Problem('conflict', "The ledger's key was replaced meanwhile. Try again.");
    return new NoteSigner(originOf(tenant), await masterKey.unwrap(stored.wrapped, `ledger/${key}`));
  }
}
