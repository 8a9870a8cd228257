import type { EventOf } from '#contracts/events';
import { Fault } from '#contracts/proof/fault';
import { Frontier, type Hash, leafHash } from '#contracts/proof/merkle';
import type { TreeHead } from '#contracts/proof/statements';
import { type Body, Findings } from './findings.ts';
import type { KeyChain } from './key-chain.ts';
import { isCanonical, parseEvent, parseJson } from './parse.ts';
import type { Census } from './selection.ts';
import { broken } from './story/broken.ts';
import { Story } from './story/story.ts';

/** A whole ledger: every line is a leaf, and together they must give the checkpoint's root. */
export class Bundle implements Body {
  readonly #head: TreeHead;
  readonly #older: TreeHead | undefined;
  readonly #keys: KeyChain;
  readonly #census: Census | undefined;
  readonly #tree = new Frontier();
  readonly #story = new Story('ledger');
  readonly #findings = new Findings();
  #rootAtOlder: Hash | undefined;
  readonly #restores: EventOf<'tenant.restored'>[] = [];

  constructor(head: TreeHead, older: TreeHead | undefined, keys: KeyChain, census?: Census) {
    this.#census = census;
    this.#keys = keys;
    this.#head = head;
    this.#older = older;
  }

  absorb(text: string): void {
    this.#tree.append(leafHash(text));
    if (this.#tree.size === this.#older?.size) this.#rootAtOlder = this.#tree.root();
    this.#keys.follow(text);
  }

  examine(text: string): void {
    const value = parseJson(text);
    const event = parseEvent(value);
    if (!isCanonical(text, value)) throw new Fault('The event is not in RFC 8785 form.');
    const due = this.#tree.size - 1;
    if (event.seq !== due) throw broken('EvidenceFirst', `event ${event.seq} stands where event ${due} is due`);
    this.#story.tell(event);
    this.#findings.count(event);
    this.#census?.see(event);
    if (event.type === 'tenant.restored') this.#restores.push(event as EventOf<'tenant.restored'>);
  }

  authenticate(): void {
    const { size, root } = this.#head;
    if (this.#tree.size !== size) {
      const cause = this.#tree.size < size ? 'it was cut short or lines were dropped' : 'lines were added';
      throw new Fault(`The checkpoint covers ${size} events and the file has ${this.#tree.size}: ${cause}.`);
    }
    if (this.#tree.root() !== root) {
      throw new Fault("The events do not give the checkpoint's root: a line was changed or moved.");
    }
  }

  conclude(): Findings {
    const { shown, notShown } = this.#findings;
    shown.push(`The file is the whole ledger up to its checkpoint, unchanged, as ${this.#keys.signer} signed it.`);
    for (const { seq, time, backupTime } of this.#restores) {
      notShown.push(`What happened from ${backupTime} to ${time}: event ${seq} records a restore from a backup.`);
    }
    if (this.#older) shown.push(this.#extends(this.#older));
    else notShown.push('That the ledger was never rolled back or rewritten: check it against an older checkpoint.');
    this.#findings.told(this.#story);
    return this.#findings;
  }

  #extends({ size, root }: TreeHead): string {
    if (this.#rootAtOlder === root) return `Its first ${size} events are those that the older checkpoint covered.`;
    const restore = this.#restores.findLast(({ seq }) => seq < size);
    const said = restore && `Event ${restore.seq} records a restore from a backup of ${restore.backupTime}.`;
    if (size > this.#head.size) {
      const cause = said ? `. ${said}` : ', or the two files are the wrong way round.';
      throw new Fault(
        `The older checkpoint covers ${size} events and this bundle only ${this.#head.size}: the ledger was rolled back${cause}`,
      );
    }
    const cause = said ? `rolled back or rewritten. ${said}` : 'rewritten.';
    throw new Fault(`The first ${size} events do not give the older checkpoint's root: the ledger was ${cause}`);
  }
}
