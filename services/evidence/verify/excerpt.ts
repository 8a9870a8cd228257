import { createHash } from 'node:crypto';
import { payloadHashOf } from '#contracts/events';
import { type EventFilter, ExcerptEntry } from '#contracts/ledger';
import { Fault } from '#contracts/proof/fault';
import { fits, periodOf } from '#contracts/proof/filter';
import { leafHash } from '#contracts/proof/merkle';
import type { NoteVerifier } from '#contracts/proof/note';
import { provesInclusion } from '#contracts/proof/paths';
import { attestationText, type TreeHead } from '#contracts/proof/statements';
import { type Body, Findings } from './findings.ts';
import { openOwnNote } from './header.ts';
import { type AnyEvent, fieldsOf, leafOf, parseAs, parseEvent, parseJson } from './parse.ts';
import { Story } from './story/story.ts';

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
  readonly #filter: EventFilter;
  /** Only the events of a whole run, or of the whole ledger, tell a story. */
  readonly #story: Story | undefined;
  /** A period is one stretch of the ledger. */
  readonly #unbroken: boolean;
  readonly #findings = new Findings();
  readonly #digest = createHash('sha256');
  readonly #covenants = new Set<number>();
  #attestation: string | undefined;
  #overrun = false;
  #erased = 0;
  #lastSeq: number | undefined;
  /** A covenant from outside the filter, until the event that was decided under it. */
  #covenant: Event | undefined;

  constructor(headerLine: string, filter: EventFilter, head: TreeHead, key: NoteVerifier) {
    this.#head = head;
    this.#key = key;
    // Even an excerpt with no events must have a period that can be read.
    periodOf(filter);
    this.#filter = filter;
    const conditions = Object.keys(filter);
    if (conditions.every((name) => name === 'runId')) this.#story = new Story(filter.runId ? 'run' : 'ledger');
    this.#unbroken = conditions.every((name) => name === 'from' || name === 'to');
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
    if (entry.erased) {
      if (entry.payload || !event.payloadHash) throw new Fault(`Event ${event.seq} cannot have an erased payload.`);
      this.#erased++;
    }
    if (entry.payload) {
      const { salt, text } = entry.payload;
      if (payloadHashOf(salt, text) !== event.payloadHash) {
        throw new Fault(`The disclosed payload is not the one that event ${event.seq} records.`);
      }
      this.#findings.counts.disclosed++;
    }

    const fitting = fits(this.#filter, event);
    if (!fitting && !(event.type === 'covenant.changed' && entry.payload)) {
      throw new Fault(`Event ${event.seq} does not fit the header's filter.`);
    }
    this.#useCovenant(fitting ? event : undefined);
    if (fitting) this.#follow(event);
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

  conclude(): Findings {
    this.#useCovenant(undefined);
    const { events, counts, shown, notShown } = this.#findings;
    shown.push(
      'Each event is in the ledger that this key signed, unchanged and at its own position.',
      'No line was changed, dropped, added or moved since the export.',
    );
    if (counts.disclosed > 0) shown.push('Each disclosed payload is the one that its event recorded.');
    if (this.#erased > 0) notShown.push(`What the payloads held that the export says were erased (${this.#erased}).`);
    this.#judgeCompleteness(events);
    if (this.#story && events > 0) this.#findings.told(this.#story);
    else notShown.push('That these events keep the promises: that takes a whole run or a whole bundle.');
    notShown.push('That the ledger was never rolled back or rewritten: that takes a whole bundle.');
    return this.#findings;
  }

  #follow(event: Event): void {
    const last = this.#lastSeq;
    if (last !== undefined && event.seq <= last) throw new Fault(`Event ${event.seq} comes after event ${last}.`);
    if (last !== undefined && this.#unbroken && event.seq !== last + 1) {
      throw new Fault(`Event ${last + 1} fits the header's filter but is left out.`);
    }
    this.#lastSeq = event.seq;
    this.#story?.tell(event);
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

  #judgeCompleteness(events: number): void {
    const { shown, notShown } = this.#findings;
    const story = this.#story;
    if (story?.scope === 'ledger') {
      const { size } = this.#head;
      if (events !== size) throw new Fault(`The excerpt has no filter, yet holds ${events} of ${size} events.`);
      shown.push('It holds every event that its checkpoint covers.');
    } else if (story && events > 0) {
      const sealed = story.unfinished.runs === 0;
      shown.push(`It holds every event of the run from its opening to ${sealed ? 'its seal' : 'the last one here'}.`);
      notShown.push(
        sealed
          ? 'That no denial, resolution or label came after the last event here: these may follow a seal.'
          : 'That the run had no events after the last one here: there is no seal to count them.',
        "What the run's parent and children did, or whether the tenant was suspended.",
      );
    } else if (this.#unbroken && events > 0) {
      shown.push('No event between the first and the last of the period is left out.');
      notShown.push('That the period has no events before the first one here, or after the last.');
    } else notShown.push('That no other event fits the filter: only a whole bundle shows that.');
  }
}
