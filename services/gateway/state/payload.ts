import { payloadHashOf } from '#contracts/events';
import { sha256 } from '#contracts/json';
import { Problem } from '#contracts/problems';
import { randomNonce, seal, unseal } from '#infra/keys/cipher';

const SALT_BYTES = 16;

/** What an event is about: JSON text that the ledger commits to by a salted hash, and does not hold. */
export interface Payload {
  salt: string;
  text: string;
}

export interface HashedPayload extends Payload {
  hash: string;
  /** The salt and then the text: what is hashed, and what is sealed. A new payload keeps them, since encoding is slow. */
  bytes?: Buffer;
}

/** `id` is the number of the payload's event, and `key` the name of the data key that seals it. */
export interface PayloadRow {
  id: string;
  key: string;
  sealed: Buffer;
}

/** What is left of a payload that was erased. */
export const ERASED = { key: '', sealed: Buffer.alloc(0) };

/** For what cannot go on without a payload. */
export function unerased<Document>(document: Document | undefined): Document {
  if (document === undefined) throw new Problem('erased', 'This needs content that has been erased.');
  return document;
}

/** The name of the data key that seals the payloads of this person's runs. */
export function payloadKeyOf(owner: string): string {
  return `payloads/${owner}`;
}

export function hashed({ salt, text }: Payload): HashedPayload {
  return { salt, text, hash: payloadHashOf(salt, text) };
}

export function newPayload(text: string): HashedPayload {
  const salt = randomNonce(SALT_BYTES).toString('hex');
  const bytes = Buffer.from(salt + text);
  return { salt, text, hash: sha256(bytes), bytes };
}

export function sealPayload(secret: Buffer, seq: number, { salt, text, bytes }: Payload & { bytes?: Buffer }): Buffer {
  return seal(secret, bytes ?? Buffer.from(salt + text), `${seq}`);
}

export function openPayload(secret: Buffer, { id, sealed }: PayloadRow): Payload {
  const plain = unseal(secret, sealed, id);
  return { salt: plain.toString('latin1', 0, 2 * SALT_BYTES), text: plain.toString('utf8', 2 * SALT_BYTES) };
}
