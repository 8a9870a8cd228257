import Provider, { type Adapter, type AdapterPayload, errors } from 'oidc-provider';
import { type Database, PLATFORM } from '#infra/database/database';
import { seal, unseal } from '#infra/keys/cipher';
import { accountOf, unlessPlatform } from '../names.ts';
import { exchangeOf } from './context.ts';
import type { ProviderKey } from './provider-key.ts';

interface Row {
  id_hash: string;
  sealed: Buffer;
  consumed: boolean;
}

/** The provider's storage for one model. Ids are bearer secrets, so a row holds only their hash, and the rest is sealed. */
export class Artifacts implements Adapter {
  readonly #model: string;
  readonly #db: Database;
  readonly #key: ProviderKey;

  constructor(model: string, db: Database, key: ProviderKey) {
    this.#model = model;
    this.#db = db;
    this.#key = key;
  }

  async upsert(id: string, payload: AdapterPayload, expiresInSeconds = 0): Promise<void> {
    const { accountId, clientId, grantId, userCode } = payload;
    // Access tokens are replaced by Sluice's own. A browser is never left signed in, so each sign-in takes a password.
    if (this.#model === 'AccessToken' || (this.#model === 'Session' && accountId)) return;
    const idHash = this.#key.hash(id);
    await this.#query(
      `insert into identity.artifacts (model, id_hash, sealed, user_code_hash, grant_id, account, client, expires_at)
       values ($1, $2, $3, $4, $5, $6, $7, $8)
       on conflict (model, id_hash) do update set sealed = $3, grant_id = $5, account = $6, expires_at = $8`,
      idHash,
      seal(this.#key.artifacts, Buffer.from(JSON.stringify(payload)), `${this.#model}/${idHash}`),
      userCode && this.#key.hash(userCode),
      grantId,
      accountId,
      clientId ?? payload.params?.client_id,
      this.#db.now() + expiresInSeconds * 1000,
    );
  }

  async find(id: string): Promise<AdapterPayload | undefined> {
    return this.#open(
      await this.#query('select * from identity.artifacts where model = $1 and id_hash = $2', this.#key.hash(id)),
    );
  }

  async findByUserCode(userCode: string): Promise<AdapterPayload | undefined> {
    return this.#open(
      await this.#query(
        'select * from identity.artifacts where model = $1 and user_code_hash = $2',
        this.#key.hash(userCode),
      ),
    );
  }

  /** Only a session that is signed in is looked for this way, and none is kept. */
  async findByUid(): Promise<undefined> {
    return undefined;
  }

  /** The provider checks for reuse and then consumes, so two uses at once would both pass it. Here, only one does. */
  async consume(id: string): Promise<void> {
    const consumed = await this.#query(
      `update identity.artifacts set consumed = true where model = $1 and id_hash = $2 and not consumed returning id_hash`,
      this.#key.hash(id),
    );
    if (consumed) return;
    const grantId = (await this.find(id))?.grantId;
    if (grantId) await new Artifacts('Grant', this.#db, this.#key).destroy(grantId);
    throw new errors.InvalidGrant('it was already used');
  }

  async destroy(id: string): Promise<void> {
    const destroyed = await this.#query(
      'delete from identity.artifacts where model = $1 and id_hash = $2 returning *',
      this.#key.hash(id),
    );
    const accountId = this.#model === 'Grant' && this.#open(destroyed)?.accountId;
    if (!accountId || !Provider.ctx) return;
    // A grant is a sign-in. The gateway is told of its end, and revokes its access tokens.
    const { tenant, subject } = accountOf(accountId);
    const reason = Provider.ctx.oidc.route === 'revocation' ? 'signed out' : 'token reused';
    exchangeOf(Provider.ctx).happenings.push({
      kind: 'ending',
      tenant: unlessPlatform(tenant),
      subject,
      signIn: id,
      reason,
    });
  }

  async revokeByGrantId(grantId: string): Promise<void> {
    await this.#query('delete from identity.artifacts where model = $1 and grant_id = $2', grantId);
  }

  async #query(text: string, ...values: unknown[]): Promise<Row | undefined> {
    const [row] = await this.#db.query<Row>(PLATFORM, text, [this.#model, ...values]);
    return row;
  }

  #open(row: Row | undefined): AdapterPayload | undefined {
    if (!row) return undefined;
    const payload = JSON.parse(unseal(this.#key.artifacts, row.sealed, `${this.#model}/${row.id_hash}`).toString());
    return row.consumed ? { ...payload, consumed: true } : payload;
  }
}
