// Whether a live ledger still has the history that an earlier checkpoint covered. Nothing that the server says is taken
// on trust, except that it has been restored.
import type { Checkpoint } from '#contracts/ledger';
import { provesConsistency } from '#contracts/proof/consistency';
import { Fault } from '#contracts/proof/fault';
import { NoteVerifier } from '#contracts/proof/note';
import type { TreeHead } from '#contracts/proof/statements';
import { headIn } from './header.ts';
import { KeyChain } from './key-chain.ts';

export interface LiveLedger {
  /** Those of one type, from this `seq` on. */
  events(type: string, start: number): AsyncIterable<{ seq: number; backupTime?: string }>;
  proveConsistency(from: number, to: number): Promise<string[]>;
}

/** The checkpoint, with the size that it signs and the key that signed it, which is `trusted` or comes after it. */
export async function authenticated(note: string, trusted: string, ledger: LiveLedger): Promise<Checkpoint> {
  const key = new NoteVerifier(trusted);
  const { size } = headIn(note, key, 'The checkpoint');
  const keys = new KeyChain(key);
  if (!key.isNamedIn(note, 'The checkpoint')) {
    for await (const event of ledger.events('ledger.key_rotated', 0)) {
      if (event.seq < size) keys.follow(JSON.stringify(event));
    }
  }
  if (!keys.vouchesFor(note)) {
    throw new Fault('The checkpoint is not signed by the trusted key, or by one that it handed over to.');
  }
  keys.requireSigned(note);
  return { checkpoint: note, size, key: keys.current };
}

export function headOfKept({ checkpoint, key }: Pick<Checkpoint, 'checkpoint' | 'key'>): TreeHead {
  const verifier = new NoteVerifier(key);
  verifier.open(checkpoint, 'The checkpoint');
  return headIn(checkpoint, verifier, 'The checkpoint');
}

/** Both must be authentic. */
export async function requireExtension(kept: Checkpoint, offered: Checkpoint, ledger: LiveLedger): Promise<void> {
  const [older, newer] = [headOfKept(kept), headOfKept(offered)];
  if (newer.size < older.size) {
    throw new Fault(`The ledger was rolled back: it had ${older.size} events, and now has ${newer.size}.`);
  }
  const proof = newer.size > older.size ? await ledger.proveConsistency(older.size, newer.size) : [];
  if (!provesConsistency(proof, older, newer)) {
    throw new Fault(`The ledger was rewritten: its first ${older.size} events are not shown to be those that it had.`);
  }
  // A restore that lost only what came after the kept checkpoint leaves a consistent tree.
  for await (const { seq, backupTime } of newer.size > older.size ? ledger.events('tenant.restored', older.size) : []) {
    throw new Fault(`The ledger was rolled back: event ${seq} records a restore from a backup of ${backupTime}.`);
  }
}
