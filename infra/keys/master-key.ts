import { hkdfSync } from 'node:crypto';

/** The top of a service's envelope. It only wraps other keys. It may read the database, so never use it in a transaction. */
export interface MasterKey {
  wrap(key: Buffer, context: string): Promise<string>;
  unwrap(wrapped: string, context: string): Promise<Buffer>;
}

export function deriveKey(root: Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', root, '', `sluice:v1:${purpose}`, 32));
}
