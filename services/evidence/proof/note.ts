// C2SP signed notes, with Ed25519.
import { createPrivateKey, createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';
import { Fault } from './fault.ts';

const ED25519 = Buffer.of(1);
const KEY_ID_BYTES = 4;
/** Node reads a bare seed only inside this DER envelope. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

function keyIdOf(name: string, publicKey: Buffer): Buffer {
  const digest = hash('sha256', Buffer.concat([Buffer.from(`${name}\n`), ED25519, publicKey]), 'buffer');
  return digest.subarray(0, KEY_ID_BYTES);
}

function verifierKeyOf(name: string, publicKey: Buffer): string {
  const typed = Buffer.concat([ED25519, publicKey]);
  return `${name}+${keyIdOf(name, publicKey).toString('hex')}+${typed.toString('base64')}`;
}

export class NoteSigner {
  readonly verifierKey: string;
  readonly #name: string;
  readonly #id: Buffer;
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

interface Signature {
  name: string;
  bytes: Buffer;
}

function parseSignature(line: string): Signature | undefined {
  const [, name, base64] = /^— ([^\s+]+) (\S{8,})$/.exec(line) ?? [];
  const bytes = Buffer.from(base64 ?? '', 'base64');
  return name && bytes.toString('base64') === base64 ? { name, bytes } : undefined;
}

/** Takes a note apart, and checks no signature. `what` names the note in a fault. */
export function parseNote(note: string, what: string): { text: string; signatures: Signature[] } {
  const blankLine = note.lastIndexOf('\n\n');
  const signatures = note
    .slice(blankLine + 2, -1)
    .split('\n')
    .map(parseSignature);
  const printable = note.isWellFormed() && !/[^\n -\uffff]/.test(note);
  if (blankLine < 0 || !note.endsWith('\n') || !printable || !signatures.every((line) => line !== undefined)) {
    throw new Fault(`${what} is not a signed note.`);
  }
  return { text: note.slice(0, blankLine + 1), signatures };
}

export class NoteVerifier {
  readonly verifierKey: string;
  readonly name: string;
  readonly #id: Buffer;
  readonly #key: KeyObject;

  constructor(verifierKey: string) {
    const [, name, base64] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(verifierKey) ?? [];
    if (!name || !base64) throw new Fault('The key is not a verifier key, which reads NAME+ID+BASE64.');
    const publicKey = Buffer.from(base64, 'base64').subarray(ED25519.length);
    if (verifierKeyOf(name, publicKey) !== verifierKey) {
      throw new Fault('The key is damaged: its id is not that of its name and an Ed25519 public key.');
    }
    this.verifierKey = verifierKey;
    this.name = name;
    this.#id = keyIdOf(name, publicKey);
    this.#key = createPublicKey({
      format: 'jwk',
      key: { kty: 'OKP', crv: 'Ed25519', x: publicKey.toString('base64url') },
    });
  }

  /** Whether the note bears a signature in this key's name and id, good or not. */
  isNamedIn(note: string, what: string): boolean {
    return parseNote(note, what).signatures.some((signature) => this.#isOwn(signature));
  }

  /** The text that this key signed. Other keys' signatures are counted, not checked. */
  open(note: string, what: string): { text: string; signatures: number } {
    const { text, signatures } = parseNote(note, what);
    const own = signatures.filter((signature) => this.#isOwn(signature));
    if (own.length === 0) throw new Fault(`${what} is not signed by this key.`);
    if (!own.every(({ bytes }) => verify(null, Buffer.from(text), this.#key, bytes.subarray(KEY_ID_BYTES)))) {
      throw new Fault(`${what} does not match its signature.`);
    }
    return { text, signatures: signatures.length };
  }

  #isOwn({ name, bytes }: Signature): boolean {
    return name === this.name && this.#id.equals(bytes.subarray(0, KEY_ID_BYTES));
  }
}
