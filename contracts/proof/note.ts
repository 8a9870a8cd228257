// C2SP signed notes, with Ed25519.
import { digest, signatureCheck } from '#primitives';
import { fromBase64, toBase64 } from './base64.ts';
import { Fault } from './fault.ts';

const ED25519 = 1;
const KEY_ID_BYTES = 4;
/** Whole groups of four, and far more of them than any signature takes. */
const SIGNATURE_LINE =
  /^— ([^\s+]+) ((?:[A-Za-z0-9+/]{4}){1,4096}[A-Za-z0-9+/]{2}(?:[A-Za-z0-9+/]{2}|[A-Za-z0-9+/]=|==))$/;

export function keyIdOf(name: string, publicKey: Uint8Array): Uint8Array {
  const named = Uint8Array.from([...new TextEncoder().encode(`${name}\n`), ED25519, ...publicKey]);
  return fromBase64(digest(named)).subarray(0, KEY_ID_BYTES);
}

export function verifierKeyOf(name: string, publicKey: Uint8Array): string {
  const id = Array.from(keyIdOf(name, publicKey), (byte) => byte.toString(16).padStart(2, '0')).join('');
  return `${name}+${id}+${toBase64(Uint8Array.of(ED25519, ...publicKey))}`;
}

interface Signature {
  name: string;
  bytes: Uint8Array;
}

function parseSignature(line: string): Signature | undefined {
  const [, name, base64 = ''] = SIGNATURE_LINE.exec(line) ?? [];
  const bytes = fromBase64(base64);
  return name && toBase64(bytes) === base64 ? { name, bytes } : undefined;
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
  readonly #id: Uint8Array;
  readonly #signed: (text: string, signature: Uint8Array) => boolean;

  constructor(verifierKey: string) {
    const [, name, base64] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(verifierKey) ?? [];
    if (!name || !base64) throw new Fault('The key is not a verifier key, which reads NAME+ID+BASE64.');
    const publicKey = fromBase64(base64).subarray(1);
    if (verifierKeyOf(name, publicKey) !== verifierKey) {
      throw new Fault('The key is damaged: its id is not that of its name and an Ed25519 public key.');
    }
    this.verifierKey = verifierKey;
    this.name = name;
    this.#id = keyIdOf(name, publicKey);
    this.#signed = signatureCheck(publicKey);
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
    if (!own.every(({ bytes }) => this.#signed(text, bytes.subarray(KEY_ID_BYTES)))) {
      throw new Fault(`${what} does not match its signature.`);
    }
    return { text, signatures: signatures.length };
  }

  #isOwn({ name, bytes }: Signature): boolean {
    return name === this.name && this.#id.every((byte, at) => byte === bytes[at]);
  }
}
