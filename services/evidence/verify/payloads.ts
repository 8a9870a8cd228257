import { payloadHashOf } from '#contracts/events';
import type { Disclosure } from '#contracts/ledger';
import { Fault } from '#contracts/proof/fault';
import { Content, type Source, sourceOf } from './account/content.ts';
import type { Findings } from './findings.ts';

/** Checks what an excerpt shows of each payload, and counts what it does not. */
export class Payloads {
  readonly #wereAsked: boolean;
  readonly #counts: Record<Source, number> = {
    proved: 0,
    attested: 0,
    erased: 0,
    withheld: 0,
    'not kept': 0,
    undisclosed: 0,
  };

  constructor(wereAsked: boolean) {
    this.#wereAsked = wereAsked;
  }

  check({ seq, payloadHash }: { seq: number; payloadHash?: unknown }, disclosure: Disclosure): Content {
    const { payload, erased, withheld, extract } = disclosure;
    if (erased && (payload || !payloadHash)) throw new Fault(`Event ${seq} cannot have an erased payload.`);
    if (withheld ? payload || erased || !payloadHash : extract) {
      throw new Fault(`Event ${seq} cannot have a withheld payload.`);
    }
    if (payload && payloadHashOf(payload.salt, payload.text) !== payloadHash) {
      throw new Fault(`The disclosed payload is not the one that event ${seq} records.`);
    }
    const source = sourceOf(disclosure, this.#wereAsked);
    if (payloadHash) this.#counts[source]++;
    return new Content(disclosure, source);
  }

  report({ counts, shown, notShown }: Findings): void {
    const { proved, attested, erased, withheld, 'not kept': unkept, undisclosed } = this.#counts;
    Object.assign(counts, { disclosed: proved, erased, withheld: withheld + attested });
    if (proved > 0) shown.push('Each disclosed payload is the one that its event recorded.');
    const gaps: [number, string][] = [
      [erased, 'What the payloads held that the export says were erased'],
      [withheld, 'What the payloads hold that the export withholds'],
      [attested, 'That what is given "as attested" is what its event recorded: the rest of those payloads is withheld'],
      [unkept, 'What the payloads held that the server says it never kept'],
      [undisclosed, 'What the payloads hold: the export was made without disclosure'],
    ];
    for (const [count, what] of gaps) if (count > 0) notShown.push(`${what} (${count}).`);
  }
}
