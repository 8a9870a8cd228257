import { createPrivateKey, type KeyObject, sign } from 'node:crypto';
import { keyIdOf, verifierKeyOf } from '#contracts/proof/note';

/** Node reads a bare seed only inside this DER envelope. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Signs C2SP notes. */
export class NoteSigner {
  readonly verifierKey: string;
  readonly #name: string;
  readonly #id: Uint8Array;
  readonly #key: KeyObject;

  /** `seed` is 32 secret bytes. */
  constructor(name: string, seed: Buffer) {
    this.#key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: 'der', type: 'pkcs8' });
    const publicKey = Buffer.from(this.#key.export({ format: 'jwk' }).x as string, 'base64url');
    this.#name = name;
    this.#id = keyIdOf(name, publicKey);
    this.verifierKey = verifierKeyOf(name, publicKey);
  }

  /** `text` ends with a line feed. The same text always gives the same note. */
  sign(text: string): string {
    const signature = Buffer.concat([this.#id, sign(null, Buffer.from(text), this.#key)]);
    return `${text}\n— ${this.#name} ${signature.toString('base64')}\n`;
  }
}
