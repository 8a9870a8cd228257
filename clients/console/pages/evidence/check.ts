// Checks what the server said about one event, with the verifier's own logic. Nothing in the answer is taken on trust.
import type { Handover } from '#contracts/ledger';
import type { ResponseOf } from '#contracts/operations';
import { leafHash } from '#contracts/proof/merkle';
import { NoteVerifier } from '#contracts/proof/note';
import { provesInclusion } from '#contracts/proof/paths';
import { handoverText, originOf, parseCheckpoint, type TreeHead } from '#contracts/proof/statements';
import { messageOf } from '../../../sdk/errors.ts';
import { canonical, sha256 } from '../../../sdk/hashes.ts';

export type Proven = ResponseOf<'proveInclusion'>;
export type Check = { sound: true; head: TreeHead; leaf: string } | { sound: false; fault: string };

/** Against the key that came with it. Whether that key is the ledger's is another question. */
export function checkEvent(tenant: string, seq: number, { event, proof, checkpoint, key, payload }: Proven): Check {
  const unsound = (fault: string): Check => ({ sound: false, fault });
  try {
    const verifier = new NoteVerifier(key);
    const head = parseCheckpoint(verifier.open(checkpoint, 'The checkpoint').text);
    if (head?.origin !== originOf(tenant) || verifier.name !== head.origin)
      return unsound('What was signed is not a checkpoint of this tenant’s ledger.');
    const leaf = leafHash(canonical(event));
    if (event.seq !== seq || !provesInclusion(proof, leaf, seq, head))
      return unsound(`The proof does not place this event at position ${seq} under the checkpoint.`);
    // With a salt of any other length, the start of the text could be hidden in it.
    if (
      payload &&
      (!/^[0-9a-f]{32}$/.test(payload.salt) || sha256(payload.salt + payload.text) !== event.payloadHash)
    ) {
      return unsound('The disclosed payload is not the one that the event records.');
    }
    return { sound: true, head, leaf };
  } catch (error) {
    return unsound(messageOf(error));
  }
}

/** Whether signed handovers, oldest first, lead from one key to another. */
export function handsOver(pinned: string, current: string, handovers: Handover[]): boolean {
  let inForce = pinned;
  try {
    for (const { previousKey, key, handover } of handovers) {
      if (previousKey !== inForce) continue;
      const verifier = new NoteVerifier(inForce);
      if (verifier.open(handover, 'The handover').text !== handoverText(verifier.name, key)) return false;
      inForce = key;
      if (inForce === current) return true;
    }
    return false;
  } catch {
    return false;
  }
}
