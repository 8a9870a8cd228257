import { randomBytes } from 'node:crypto';
import type { ReplyOf, RequestOf } from '#contracts/bus';
import type { NewClient, RegisteredClient } from '#contracts/identity';
import { notFound } from '#contracts/problems';
import type { TenantRole } from '#contracts/shapes';
import { type Database, PLATFORM } from '#infra/database/database';
import { hashOf, randomIn, tenantIn } from './names.ts';
import { type Page, pageOf, type Slice } from './page.ts';

export interface ClientRow {
  /** Who owns it. The platform owns those that are shared. */
  tenant: string;
  id: string;
  name: string;
  kind: RegisteredClient['kind'];
  redirect_uris: string[];
  roles: TenantRole[];
  serves: string[];
  secret_hash: string | null;
}

function viewOf({ tenant, id, name, kind, redirect_uris, roles, serves }: ClientRow): RegisteredClient {
  return { id, name, kind, redirectUris: redirect_uris, roles, tenants: serves, shared: tenant === PLATFORM };
}

/** The apps that people sign in to, and the backends that sign in as themselves. */
export class Clients {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A tenant is shown the shared credentials that serve it, but not whom else they serve. */
  async list(tenant: string, slice: Slice): Promise<Page<RegisteredClient>> {
    const own = await this.#db.query<ClientRow>(tenant, 'select * from identity.clients order by name, id limit $1', [
      slice.offset + slice.limit + 1,
    ]);
    const shared = await this.#db.query<ClientRow>(
      PLATFORM,
      'select * from identity.clients where $1 = any (serves) order by name, id',
      [tenant],
    );
    const rows = [...own, ...shared.map((row) => ({ ...row, serves: [tenant] }))];
    return pageOf(rows.slice(slice.offset).map(viewOf), slice);
  }

  async find(id: string): Promise<ClientRow | undefined> {
    const tenant = tenantIn(id);
    if (!tenant) return undefined;
    const [row] = await this.#db.query<ClientRow>(tenant, 'select * from identity.clients where id = $1', [id]);
    return row;
  }

  async register({ tenant = PLATFORM, ...client }: RequestOf<'identity.register-client'>): Promise<NewClient> {
    const id = randomIn(tenant, 16);
    const secret = client.kind === 'backend' ? randomBytes(32).toString('hex') : undefined;
    await this.#db.query(
      tenant,
      `insert into identity.clients (id, name, kind, redirect_uris, roles, serves, secret_hash)
       values ($1, $2, $3, $4, $5, $6, $7)`,
      [id, client.name, client.kind, client.redirectUris, client.roles, client.tenants, secret && hashOf(secret)],
    );
    return { id, ...client, shared: tenant === PLATFORM, secret };
  }

  share(id: string, tenants: string[]): Promise<ReplyOf<'identity.share-client'>> {
    return this.#db.transaction(PLATFORM, async (query) => {
      const [row] = await query<ClientRow>('select * from identity.clients where id = $1 for update', [id]);
      if (!row) throw notFound(`client ${id}`);
      await query('update identity.clients set serves = $2 where id = $1', [id, tenants]);
      return { client: viewOf({ ...row, serves: tenants }), before: row.serves };
    });
  }

  remove(tenant: string, id: string): Promise<RegisteredClient> {
    return this.#db.transaction(tenant, async (query) => {
      const [row] = await query<ClientRow>('delete from identity.clients where id = $1 returning *', [id]);
      if (!row) throw notFound(`client ${id}`);
      await query('delete from identity.artifacts where client = $1', [id]);
      return viewOf(row);
    });
  }
}
