// The twin of primitives.ts. Web Crypto would make every proof asynchronous, and older phones have no Ed25519 in it.
import { ed25519 } from '@noble/curves/ed25519.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { fromBase64, toBase64 } from './base64.ts';

const SIGNATURE_BYTES = 64;

export function digest(data: string | Uint8Array): string {
  return toBase64(sha256(typeof data === 'string' ? utf8ToBytes(data) : data));
}

export function nodeHash(left: string, right: string): string {
  return digest(Uint8Array.of(1, ...fromBase64(left), ...fromBase64(right)));
}

export function signatureCheck(publicKey: Uint8Array): (text: string, signature: Uint8Array) => boolean {
  return (text, signature) =>
    signature.length === SIGNATURE_BYTES && ed25519.verify(signature, utf8ToBytes(text), publicKey, { zip215: false });
}
