// A shelf is one owner's memories, under a data key of its own. Every read and write starts by opening one.
import { createHmac, randomUUID } from 'node:crypto';
import type { Owner } from '#contracts/memory-envelope';
import type { Database } from '#infra/database/database';
import { deriveKey, type MasterKey } from '#infra/keys/master-key';
import { TenantKey } from '#infra/keys/tenant-key';

export interface Shelf {
  tenant: string;
  owner: Owner;
  id: string;
  /** As it was when the shelf was opened. */
  revision: number;
  /** The provider that the gateway last named for this tenant. */
  embedder: string | null;
  sealingKey: Buffer;
  /** A keyed hash of 48 bits, which differs on every shelf. */
  hash(kind: 'term' | 'thread' | 'name' | 'speaker', text: string): number;
  /** The same on all of a tenant's shelves, so that a person can be erased from them all. */
  subjectHash(subject: string): number;
}

interface ShelfRow {
  id: string;
  owner: string;
  revision: number;
  embedder: string | null;
  tenantKey: string;
  dataKey: string;
}

const SELECT = `
  select id, owner, revision, embedder, tenants.wrapped_key as "tenantKey", owners.wrapped_key as "dataKey"
  from memory.owners join memory.shelves on id = shelf join memory.tenants on tenants.tenant = owners.tenant`;

export function subjectHash(key: TenantKey, subject: string): number {
  return Number.parseInt(key.hash('subjects', subject).slice(0, 12), 16);
}

export class Shelves {
  readonly #db: Database;
  readonly #masterKey: MasterKey;

  constructor(db: Database, masterKey: MasterKey) {
    this.#db = db;
    this.#masterKey = masterKey;
  }

  find(tenant: string, owner: Owner): Promise<Shelf | undefined> {
    return this.#first(tenant, 'where owner = $1', [owner ?? '']);
  }

  byId(tenant: string, id: string): Promise<Shelf | undefined> {
    return this.#first(tenant, 'where id = $1', [id]);
  }

  any(tenant: string): Promise<Shelf | undefined> {
    return this.#first(tenant, 'limit 1', []);
  }

  /** Makes it, if the owner has none. */
  async open(tenant: string, owner: Owner): Promise<Shelf> {
    const found = await this.find(tenant, owner);
    if (found) return found;
    const id = randomUUID();
    const key = await this.#createKey(tenant);
    await this.#db.query(
      tenant,
      `with claimed as (
         insert into memory.owners (owner, shelf, wrapped_key) values ($1, $2, $3) on conflict do nothing returning shelf
       ) insert into memory.shelves (id) select shelf from claimed`,
      [owner ?? '', id, key.createDataKey(`memory/${id}`)],
    );
    return this.open(tenant, owner);
  }

  async keyOf(tenant: string): Promise<TenantKey | undefined> {
    const [row] = await this.#db.query<{ wrapped_key: string }>(tenant, 'select wrapped_key from memory.tenants');
    return row && TenantKey.open(this.#masterKey, tenant, row.wrapped_key);
  }

  async noteEmbedder(tenant: string, embedder: string | null): Promise<void> {
    await this.#db.query(tenant, 'update memory.tenants set embedder = $1 where embedder is distinct from $1', [
      embedder,
    ]);
  }

  async #createKey(tenant: string): Promise<TenantKey> {
    const found = await this.keyOf(tenant);
    if (found) return found;
    const { wrapped } = await TenantKey.create(this.#masterKey, tenant);
    await this.#db.query(tenant, 'insert into memory.tenants (wrapped_key) values ($1) on conflict do nothing', [
      wrapped,
    ]);
    return this.#createKey(tenant);
  }

  async #first(tenant: string, clause: string, values: unknown[]): Promise<Shelf | undefined> {
    const [row] = await this.#db.query<ShelfRow>(tenant, `${SELECT} ${clause}`, values);
    if (!row) return undefined;
    const { id, owner, revision, embedder } = row;
    const tenantKey = await TenantKey.open(this.#masterKey, tenant, row.tenantKey);
    const dataKey = tenantKey.openDataKey(`memory/${id}`, row.dataKey);
    const hashKey = deriveKey(dataKey, 'index');
    return {
      ...{ tenant, owner: owner || null, id, revision, embedder },
      sealingKey: deriveKey(dataKey, 'text'),
      hash: (kind, text) => createHmac('sha256', hashKey).update(`${kind} ${text}`).digest().readUIntBE(0, 6),
      subjectHash: (subject) => subjectHash(tenantKey, subject),
    };
  }
}
