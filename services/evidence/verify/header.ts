import { BUNDLE_FORMAT, BundleHeader, EXCERPT_FORMAT, ExcerptHeader } from '#contracts/ledger';
import { Fault } from '#contracts/proof/fault';
import { type NoteVerifier, parseNote } from '#contracts/proof/note';
import { originOf, parseCheckpoint, type TreeHead } from '#contracts/proof/statements';
import { fieldsOf, parseAs } from './parse.ts';

export type Header = BundleHeader | ExcerptHeader;

function hintOn(firstLine: string): string {
  if (firstLine.trim() === '{') return ' The file seems to have been reformatted; each value must keep to one line.';
  if (firstLine.includes('}\r{')) return ' Its lines end in a carriage return alone. Save it with LF or CRLF.';
  if (/^("seq",|\{"cursor"|\{"class_uid")/.test(firstLine)) return ' CSV and the feed have no proofs to verify.';
  return '';
}

export function parseHeader(text: string): Header {
  const fields = fieldsOf(text);
  if (fields.format === EXCERPT_FORMAT) return parseAs(ExcerptHeader, fields, "an excerpt's header");
  if (fields.format !== BUNDLE_FORMAT) {
    throw new Fault(`The file does not begin with the header of a Sluice bundle or excerpt.${hintOn(text)}`);
  }
  // No signature covers a bundle's header, so it has one spelling, and each of its values is checked.
  const header = parseAs(BundleHeader, fields, "a bundle's header");
  if (JSON.stringify(header, Object.keys(BundleHeader.properties)) !== text) {
    throw new Fault('The header was rewritten: its spacing, escapes or order of keys are not as exported.');
  }
  return header;
}

/** Opens a note that is part of the file. A second signature there would be a change that nothing else detects. */
export function openOwnNote(key: NoteVerifier, note: string, what: string): string {
  const { text, signatures } = key.open(note, what);
  if (signatures > 1) throw new Fault(`${what} has had a signature added.`);
  return text;
}

/** What a checkpoint claims. If the key is named in it, it must have signed; who else did is the caller's to find out. */
export function headIn(note: string, key: NoteVerifier, what: string): TreeHead {
  const { text } = key.isNamedIn(note, what) ? key.open(note, what) : parseNote(note, what);
  const head = parseCheckpoint(text);
  if (!head) throw new Fault(`${what} is signed, but is not a checkpoint.`);
  if (head.origin !== key.name) throw new Fault(`${what} is of ${head.origin}, but the key is that of ${key.name}.`);
  return head;
}

export function headOf({ tenant, checkpoint }: Header, key: NoteVerifier): TreeHead {
  if (originOf(tenant) !== key.name) {
    throw new Fault(`The header names the tenant ${tenant}, but the key is that of ${key.name}.`);
  }
  return headIn(checkpoint, key, 'The checkpoint');
}
