import { createCipheriv, createDecipheriv, randomFillSync } from 'node:crypto';

const IV_BYTES = 12;
const TAG_BYTES = 16;

let pool = Buffer.alloc(0);

/** Random bytes for salts and nonces. Drawn in bulk, because each draw costs more than a small encryption. */
export function randomNonce(bytes: number): Buffer {
  if (pool.length < bytes) pool = randomFillSync(Buffer.allocUnsafeSlow(8192));
  const nonce = pool.subarray(0, bytes);
  pool = pool.subarray(bytes);
  return nonce;
}

/** AES-256-GCM. `context` says where the bytes belong, so that they cannot be moved to another row or tenant. */
export function seal(key: Buffer, plain: Buffer, context: string): Buffer {
  const iv = randomNonce(IV_BYTES);
  const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(context));
  return Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

export function unseal(key: Buffer, sealed: Buffer, context: string): Buffer {
  const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(context)).setAuthTag(sealed.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(sealed.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
}
