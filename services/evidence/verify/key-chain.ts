import Type from 'typebox';
import { Handover } from '#contracts/ledger';
import { Fault } from '#contracts/proof/fault';
import { NoteVerifier } from '#contracts/proof/note';
import { handoverText } from '#contracts/proof/statements';
import { openOwnNote } from './header.ts';
import { fieldsOf, parseAs } from './parse.ts';

const ROTATION = 'ledger.key_rotated';
const Rotation = Type.Object(Handover.properties);

/**
 * The keys that a ledger has had, each handed over to by the one before. The auditor's key must be among them. It
 * vouches for those after it by their handovers, and the last vouches for those before by signing the whole ledger.
 */
export class KeyChain {
  readonly #trusted: NoteVerifier;
  readonly #named: NoteVerifier[] = [];

  constructor(trusted: NoteVerifier) {
    this.#trusted = trusted;
  }

  get current(): string {
    return this.#last.verifierKey;
  }

  /** Who signed, in words. */
  get signer(): string {
    return this.current === this.#trusted.verifierKey ? 'this key' : 'a key that this one handed over to';
  }

  /** Takes any line of a bundle. One that spells its type in another way is not canonical, and fails for that. */
  follow(line: string): void {
    const fields = line.includes(ROTATION) ? fieldsOf(line) : undefined;
    if (fields?.type !== ROTATION) return;
    const { previousKey, key, handover } = parseAs(Rotation, fields, 'a well-formed event');
    if (this.#named.length === 0) this.#named.push(new NoteVerifier(previousKey));
    if (previousKey !== this.current) throw new Fault('The handover is from a key that was not in force.');
    if (openOwnNote(this.#last, handover, 'The handover') !== handoverText(this.#trusted.name, key)) {
      throw new Fault('The handover is not to the key that the event names.');
    }
    this.#named.push(new NoteVerifier(key));
  }

  /** Whether the checkpoint claims the signature of the key in force, and the trusted key leads to that one. */
  vouchesFor(checkpoint: string): boolean {
    const isTrusted = this.#keys.some(({ verifierKey }) => verifierKey === this.#trusted.verifierKey);
    return isTrusted && this.#last.isNamedIn(checkpoint, 'The checkpoint');
  }

  /** A key that has handed over signs no checkpoint that says so. */
  requireSigned(checkpoint: string): void {
    const what = 'The checkpoint';
    if (this.vouchesFor(checkpoint)) openOwnNote(this.#last, checkpoint, what);
    else if (this.#trusted.isNamedIn(checkpoint, what)) {
      throw new Fault(`${what} is signed by this key, but the events put another key in force.`);
    } else {
      throw new Fault(
        `${what} is not signed by this key, or by one that the file shows it handing over to. After a rotation or a restore, use the key of the export's day.`,
      );
    }
  }

  requireOnceSigned(olderCheckpoint: string): void {
    const what = 'The older checkpoint';
    const key = this.#keys.find((candidate) => candidate.isNamedIn(olderCheckpoint, what));
    if (!key) {
      throw new Fault(
        `${what} is not signed by this key, or by any that the ledger has had: it is of another ledger, or this one was rolled back to before that key was made.`,
      );
    }
    key.open(olderCheckpoint, what);
  }

  get #keys(): NoteVerifier[] {
    return this.#named.length > 0 ? this.#named : [this.#trusted];
  }

  get #last(): NoteVerifier {
    return this.#named.at(-1) ?? this.#trusted;
  }
}
