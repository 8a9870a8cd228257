import { createHash } from 'node:crypto';
import { ExcerptEntry, type ExcerptHeader } from '#contracts/ledger';
import { Fault } from '#contracts/proof/fault';
import { periodOf } from '#contracts/proof/filter';
import { leafHash } from '#contracts/proof/merkle';
import type { NoteVerifier } from '#contracts/proof/note';
import { provesInclusion } from '#contracts/proof/paths';
import { attestationText, type TreeHead } from '#contracts/proof/statements';
import { Account } from './account/account.ts';
import type { Content } from './account/content.ts';
import { type Extent, judgeCompleteness } from './completeness.ts';
import { type Body, Findings } from './findings.ts';
import { openOwnNote } from './header.ts';
import { type AnyEvent, fieldsOf, isKnown, leafOf, parseAs, parseEvent, parseJson } from './parse.ts';
import { Payloads } from './payloads.ts';
import { Census, Selection } from './selection.ts';
import { Story } from './story/story.ts';
import { SubjectCheck } from './subject.ts';

type Event = AnyEvent & { subject?: unknown; covenantVersion?: unknown; payloadHash?: unknown };

/** The note in an attestation line, which has only one spelling. */
function attestationIn(text: string): string | undefined {
  if (!text.startsWith('{"attestation":')) return undefined;
  const { attestation } = fieldsOf(text);
  return typeof attestation === 'string' && JSON.stringify({ attestation }) === text ? attestation : undefined;
}

/** Some of a ledger: each event brings its own proof, and a closing attestation fixes the set of lines. */
export class Excerpt implements Body {
  readonly #head: TreeHead;
  readonly #key: NoteVerifier;
  readonly #header: ExcerptHeader;
  readonly #selection: Selection;
  readonly #extent: Extent;
  readonly #payloads: Payloads;
  readonly #subject: SubjectCheck | undefined;
  readonly #account = new Account();
  readonly #findings = new Findings();
  readonly #digest = createHash('sha256');
  readonly #covenants = new Set<number>();
  #attestation: string | undefined;
  #overrun = false;
  /** The events that its header asks for. */
  readonly #seqs: number[] = [];
  #isComplete = false;
  /** A covenant from outside the filter, until the event that was decided under it. */
  #covenant: Event | undefined;

  constructor(headerLine: string, header: ExcerptHeader, head: TreeHead, key: NoteVerifier) {
    const { filter, descendants, subjectName, disclosed = false } = header;
    // Even an excerpt with no events must have a period that can be read.
    periodOf(filter);
    const conditions = Object.keys(filter);
    if ((descendants && `${conditions}` !== 'runId') || (subjectName !== undefined && !filter.subject)) {
      throw new Fault('The header says more of its filter than the filter has.');
    }
    const scope = descendants ? 'tree' : filter.runId ? 'run' : 'ledger';
    this.#extent = {
      story: conditions.every((name) => name === 'runId') ? new Story(scope) : undefined,
      unbroken: conditions.every((name) => name === 'from' || name === 'to'),
      size: head.size,
    };
    this.#head = head;
    this.#key = key;
    this.#header = header;
    this.#selection = new Selection(header);
    this.#payloads = new Payloads(disclosed);
    this.#subject = subjectName === undefined ? undefined : new SubjectCheck(subjectName);
    this.#digest.update(headerLine).update('\n');
  }

  absorb(text: string): void {
    this.#overrun = this.#attestation !== undefined;
    this.#attestation ??= attestationIn(text);
    if (this.#attestation === undefined) this.#digest.update(text).update('\n');
  }

  examine(line: string): void {
    if (this.#attestation !== undefined && !this.#overrun) return;
    const value = parseJson(line);
    if (this.#overrun) throw new Fault('The line follows the attestation.');

    const entry = parseAs(ExcerptEntry, value, 'an entry');
    const event: Event = parseEvent(entry.event);
    if (!provesInclusion(entry.proof, leafHash(leafOf(event)), event.seq, this.#head)) {
      throw new Fault(`The proof does not place event ${event.seq} under the checkpoint.`);
    }
    const content = this.#payloads.check(event, entry);
    const fitting = this.#selection.takes(event);
    if (!fitting && !(event.type === 'covenant.changed' && (entry.payload || entry.erased))) {
      throw new Fault(`Event ${event.seq} does not fit the header's filter.`);
    }
    this.#useCovenant(fitting ? event : undefined);
    if (fitting) this.#follow(event, content);
    else this.#offerCovenant(event);
    this.#findings.count(event);
  }

  authenticate(): void {
    if (this.#attestation === undefined) throw new Fault('The excerpt has no attestation: it may have been cut short.');
    if (this.#overrun) throw new Fault('The excerpt does not end at its attestation: lines were added or moved.');
    const expected = attestationText(this.#head.origin, this.#digest.digest('hex'));
    if (openOwnNote(this.#key, this.#attestation, 'The attestation') !== expected) {
      throw new Fault('The attestation is not for these lines: one was changed, dropped, added or moved.');
    }
  }

  /** `read` is to check a whole bundle that extends this excerpt's checkpoint, and show each event to the census. */
  async compare(read: (census: Census) => Promise<void>): Promise<void> {
    const census = new Census(this.#header, this.#head.size, this.#seqs);
    await read(census);
    if (census.missing !== undefined) {
      throw new Fault(`Event ${census.missing} of the bundle fits the header's filter, but the excerpt leaves it out.`);
    }
    this.#isComplete = true;
  }

  conclude(): Findings {
    this.#useCovenant(undefined);
    const findings = this.#findings;
    const { shown, notShown } = findings;
    const { story } = this.#extent;
    shown.push(
      'Each event is in the ledger that this key signed, unchanged and at its own position.',
      'No line was changed, dropped, added or moved since the export.',
    );
    this.#payloads.report(findings);
    this.#subject?.report(findings);
    const doubts = judgeCompleteness(this.#extent, findings);
    if (story && findings.events > 0) findings.told(story);
    if (this.#isComplete) {
      shown.push("It is complete: the bundle has no other event that fits, up to this file's checkpoint.");
      shown.push('The bundle is sound and extends that checkpoint, so these events keep the promises.');
    } else {
      notShown.unshift(...doubts);
      if (!story || findings.events === 0) {
        notShown.push('That these events keep the promises: that takes a whole run or a whole bundle.');
      }
    }
    notShown.push('That the ledger was never rolled back or rewritten: that takes a bundle and an older checkpoint.');
    findings.happened = this.#account.happened(story !== undefined);
    return findings;
  }

  #follow(event: Event, content: Content): void {
    const last = this.#seqs.at(-1);
    if (last !== undefined && event.seq <= last) throw new Fault(`Event ${event.seq} comes after event ${last}.`);
    if (last !== undefined && this.#extent.unbroken && event.seq !== last + 1) {
      throw new Fault(`Event ${last + 1} fits the header's filter but is left out.`);
    }
    this.#seqs.push(event.seq);
    this.#extent.story?.tell(event);
    if (!isKnown(event)) return;
    this.#account.tell(event, content);
    this.#subject?.see(event, content);
  }

  #offerCovenant(event: Event): void {
    if (this.#covenants.has(event.seq)) throw new Fault(`The covenant of event ${event.seq} is disclosed twice.`);
    this.#covenants.add(event.seq);
    this.#covenant = event;
  }

  #useCovenant(next: Event | undefined): void {
    const covenant = this.#covenant;
    this.#covenant = undefined;
    if (covenant && !(next && next.seq > covenant.seq && next.covenantVersion === covenant.covenantVersion)) {
      throw new Fault(`The covenant of event ${covenant.seq} is not followed by an event that was decided under it.`);
    }
  }
}
