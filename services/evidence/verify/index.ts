// The offline verifier. It needs a file and a public key, and nothing that it imports does any I/O.
import { BUNDLE_FORMAT, type BundleHeader, type ExcerptHeader } from '#contracts/ledger';
import { Problem } from '#contracts/problems';
import { Fault } from '#contracts/proof/fault';
import { NoteVerifier } from '#contracts/proof/note';
import type { Happened } from './account/account.ts';
import { Bundle } from './bundle.ts';
import { Excerpt } from './excerpt.ts';
import type { Body, Counts } from './findings.ts';
import { type Header, headIn, headOf, parseHeader } from './header.ts';
import { KeyChain } from './key-chain.ts';
import { EvidenceLines } from './lines.ts';
import type { Census } from './selection.ts';

export { inWords } from './account/words.ts';
export { readCheckpointNote } from './older-file.ts';

const MAX_FAULT_LENGTH = 600;

export interface VerifyOptions {
  /** The ledger's verifier key. For a bundle, any earlier key of that ledger will do. */
  key: string;
  /** An older signed checkpoint, which the bundle must extend. */
  since?: string;
  /** A whole bundle, exported after the excerpt, in which to look for events that the excerpt leaves out. */
  against?: AsyncIterable<Uint8Array>;
}

interface Sound {
  sound: true;
  tenant: string;
  format: Header['format'];
  /** The key that signed the file, which is the one to keep. */
  key: string;
  /** How many events the checkpoint covers, and how many the file holds. */
  size: number;
  events: number;
  counts: Counts;
  /** For an excerpt: what was asked for, and what its events say. */
  asked?: Omit<ExcerptHeader, keyof BundleHeader>;
  happened?: Happened;
  /** Whole sentences, for the person who asked. */
  shown: string[];
  notShown: string[];
}

interface Unsound {
  sound: false;
  /** From 1. Absent when no one line can be blamed. */
  line?: number;
  fault: string;
}

export type Verification = Sound | Unsound;

interface Opened {
  header: Header;
  size: number;
  keys: KeyChain;
  body: Body;
}

function open(headerLine: string, key: NoteVerifier, { since, against }: VerifyOptions, census?: Census): Opened {
  const header = parseHeader(headerLine);
  const head = headOf(header, key);
  const keys = new KeyChain(key);
  if (header.format === BUNDLE_FORMAT) {
    if (against) throw new Fault('Only an excerpt is checked against a bundle, and this file is a bundle itself.');
    const older = since === undefined ? undefined : headIn(since, key, 'The older checkpoint');
    return { header, size: head.size, keys, body: new Bundle(head, older, keys, census) };
  }
  if (since !== undefined) {
    throw new Fault('Checking against an older checkpoint needs a whole bundle, and this file is an excerpt.');
  }
  keys.requireSigned(header.checkpoint);
  return { header, size: head.size, keys, body: new Excerpt(headerLine, header, head, key) };
}

/** A fault may quote the file, so it is cut short and kept from steering a terminal. Other errors are not faults. */
function unsound(error: unknown, line?: number): Unsound {
  if (!(error instanceof Fault || error instanceof Problem)) throw error;
  const fault = error.message.slice(0, MAX_FAULT_LENGTH).replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, '\ufffd');
  return { sound: false, ...(line && { line }), fault };
}

/** Checks a bundle or an excerpt in one pass. It rejects only if a file cannot be read. */
export function verifyEvidence(bytes: AsyncIterable<Uint8Array>, options: VerifyOptions): Promise<Verification> {
  return verify(bytes, options);
}

function askedIn(header: Header): Sound['asked'] {
  if (header.format === BUNDLE_FORMAT) return undefined;
  const { format: _format, tenant: _tenant, checkpoint: _checkpoint, ...asked } = header;
  return asked;
}

async function verify(
  bytes: AsyncIterable<Uint8Array>,
  options: VerifyOptions,
  census?: Census,
): Promise<Verification> {
  const reader = new EvidenceLines();
  let key: NoteVerifier | undefined;
  let opened: Opened | undefined;
  // Held to the end: only then is it known whether the ledger says this, or someone has altered the file.
  let first: Unsound | undefined;

  try {
    await reader.read(bytes, (text) => {
      key ??= new NoteVerifier(options.key.trim());
      if (!opened) {
        opened = open(text, key, options, census);
        return;
      }
      opened.body.absorb(text);
      try {
        if (!first) opened.body.examine(text);
      } catch (error) {
        first = unsound(error, reader.line);
      }
    });
  } catch (error) {
    const fault = unsound(error, key && reader.line);
    return first ?? fault;
  }
  if (!opened) return { sound: false, fault: 'The file is empty.' };

  const { header, size, keys, body } = opened;
  try {
    // Only now is it known which keys the ledger has had.
    keys.requireSigned(header.checkpoint);
    if (options.since !== undefined) keys.requireOnceSigned(options.since);
  } catch (error) {
    return unsound(error, 1);
  }
  try {
    body.authenticate();
  } catch (error) {
    const altered = unsound(error);
    return first ? { ...first, fault: `${altered.fault} The first sign of it: ${first.fault}` } : altered;
  }
  try {
    if (first) return first;
    const { against } = options;
    if (against && body instanceof Excerpt) {
      await body.compare(async (counting) => {
        const bundle = await verify(against, { key: options.key, since: header.checkpoint }, counting);
        if (bundle.sound) return;
        throw new Fault(`The bundle will not do${bundle.line ? `, at line ${bundle.line}` : ''}. ${bundle.fault}`);
      });
    }
    const { events, counts, happened, shown, notShown } = body.conclude();
    notShown.push('Anything after the checkpoint, or anything that was done without passing through Sluice.');
    return {
      sound: true,
      tenant: header.tenant,
      format: header.format,
      key: keys.current,
      size,
      events,
      counts,
      asked: askedIn(header),
      happened,
      shown,
      notShown,
    };
  } catch (error) {
    return unsound(error);
  }
}
