import { Problem } from '#contracts/problems';
import { Fault } from '#contracts/proof/fault';
import { EvidenceLines } from './lines.ts';
import { fieldsOf } from './parse.ts';

/** More than a note with many cosignatures, or a checkpoint as indented JSON, ever has. */
const MAX_LINES = 128;

function noteInJson(text: string): string | undefined {
  const { checkpoint } = fieldsOf(text);
  return typeof checkpoint === 'string' ? checkpoint : undefined;
}

/**
 * The checkpoint in a bundle, an excerpt, a bare note or the JSON of a `Checkpoint`. It reads no further than it must,
 * and checks no signature: `verifyEvidence` does that. A file that holds none is an `invalid_request`.
 */
export async function readCheckpointNote(bytes: AsyncIterable<Uint8Array>): Promise<string> {
  const refuse = (why: string): Problem => new Problem('invalid_request', `The older file holds no checkpoint. ${why}`);
  const lines: string[] = [];
  await new EvidenceLines()
    .read(bytes, (text) => lines.push(text) === MAX_LINES || (lines.length === 1 && noteInJson(text) !== undefined))
    .catch((error: unknown) => {
      throw error instanceof Fault ? refuse(error.message) : error;
    });

  const text = `${lines.join('\n').trim()}\n`;
  const note = noteInJson(text) ?? (text.includes('\n\n— ') ? text : undefined);
  if (note === undefined) throw refuse('It must be a bundle, an excerpt, a signed note or the JSON of a checkpoint.');
  return note;
}
