import { createHmac, randomBytes } from 'node:crypto';
import { seal, unseal } from './cipher.ts';
import { deriveKey, type MasterKey } from './master-key.ts';

/**
 * The middle of the envelope. The master key wraps one key per tenant, and that wraps a data key for each purpose and
 * person. Deleting a data key erases what it sealed.
 */
export class TenantKey {
  readonly wrapped: string;
  readonly #secret: Buffer;
  readonly #hashKeys = new Map<string, Buffer>();

  private constructor(secret: Buffer, wrapped: string) {
    this.#secret = secret;
    this.wrapped = wrapped;
  }

  static async create(master: MasterKey, tenant: string): Promise<TenantKey> {
    const secret = randomBytes(32);
    return new TenantKey(secret, await master.wrap(secret, `tenant/${tenant}`));
  }

  static async open(master: MasterKey, tenant: string, wrapped: string): Promise<TenantKey> {
    return new TenantKey(await master.unwrap(wrapped, `tenant/${tenant}`), wrapped);
  }

  /** Lets a value be looked up or compared without being stored. Each purpose has a key of its own. */
  hash(purpose: 'calls' | 'placeholders' | 'subjects' | 'values', text: string): string {
    if (!this.#hashKeys.has(purpose)) this.#hashKeys.set(purpose, deriveKey(this.#secret, purpose));
    return createHmac('sha256', this.#hashKeys.get(purpose) as Buffer)
      .update(text)
      .digest('hex');
  }

  /** A new data key, wrapped. `name` is its purpose, and its person if it has one: `payloads/ana`. */
  createDataKey(name: string): string {
    return seal(this.#secret, randomBytes(32), name).toString('base64');
  }

  openDataKey(name: string, wrapped: string): Buffer {
    return unseal(this.#secret, Buffer.from(wrapped, 'base64'), name);
  }
}
