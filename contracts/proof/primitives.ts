// The cryptography under the proofs, from Node. `#primitives` names this file, or its twin in a browser.
import { createPublicKey, hash, verify } from 'node:crypto';

const HASH_BYTES = 32;

/** In base64. Text is hashed as UTF-8. */
export function digest(data: string | Uint8Array): string {
  return hash('sha256', data, 'base64');
}

const node = Buffer.alloc(1 + 2 * HASH_BYTES, 1);

/** The hash of the byte 1 and then two hashes. Most of a verifier's time is spent here, so it allocates nothing. */
export function nodeHash(left: string, right: string): string {
  node.write(left, 1, 'base64');
  node.write(right, 1 + HASH_BYTES, 'base64');
  return hash('sha256', node, 'base64');
}

/** Checks Ed25519 signatures by this key. */
export function signatureCheck(publicKey: Uint8Array): (text: string, signature: Uint8Array) => boolean {
  const x = Buffer.from(publicKey).toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  return (text, signature) => verify(null, Buffer.from(text), key, signature);
}
