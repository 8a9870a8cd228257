import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Ground } from '#infra/service';
import { NoteSigner } from './proof/note.ts';
import { originOf } from './proof/statements.ts';

const CACHED_SIGNERS = 10_000;

const READ = 'select wrapped from evidence.signing_keys';
const CREATE = 'insert into evidence.signing_keys (wrapped) values ($1) on conflict do nothing';

export type SignerOf = (tenant: string) => Promise<NoteSigner>;

/** A ledger's key is made on first use, and is durable before it signs. Replicas that race all get the same one. */
export function openSigners({ db, masterKey }: Ground): SignerOf {
  async function load(tenant: string): Promise<NoteSigner> {
    const context = `ledger/${tenant}`;
    const [stored] = await db.query<{ wrapped: string }>(tenant, READ);
    if (stored) return new NoteSigner(originOf(tenant), await masterKey.unwrap(stored.wrapped, context));
    await db.query(tenant, CREATE, [await masterKey.wrap(randomBytes(32), context)]);
    return load(tenant);
  }

  const signers = new LRUCache<string, NoteSigner>({ max: CACHED_SIGNERS, fetchMethod: load, ignoreFetchAbort: true });
  return (tenant) => signers.forceFetch(tenant);
}
