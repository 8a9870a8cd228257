import type { EvidenceEvent } from '#contracts/events';
import { scalarsOf } from '#contracts/json';
import { plainSubject } from '#contracts/subject';
import type { Content } from './account/content.ts';
import type { Findings } from './findings.ts';

const CALLS = ['effect.parked', 'effect.admitted', 'effect.denied'];

/**
 * Ties a subject's hash to the name that was asked for. Only the server has the hash's key, but the name was one of each
 * call's arguments, so those that are disclosed bear it out.
 */
export class SubjectCheck {
  readonly #name: string;
  readonly #parked = new Set<string | undefined>();
  #naming = 0;
  readonly #others: number[] = [];
  #unseen = 0;

  constructor(name: string) {
    this.#name = name;
  }

  see(event: EvidenceEvent, content: Content): void {
    const { type, seq } = event;
    // A call that was parked comes again with the same arguments.
    if (!CALLS.includes(type) || ('effectId' in event && this.#parked.has(event.effectId))) return;
    if (event.type === 'effect.parked') this.#parked.add(event.effectId);
    const args = content.source === 'proved' ? content.member('args') : undefined;
    const name = plainSubject(this.#name);
    if (args === undefined) this.#unseen++;
    else if ([...scalarsOf(args)].some((value) => plainSubject(`${value}`) === name)) this.#naming++;
    else this.#others.push(seq);
  }

  report({ shown, notShown }: Findings): void {
    const name = JSON.stringify(this.#name);
    const [other] = this.#others;
    if (this.#naming > 0)
      shown.push(`Calls that bear the subject's hash have ${name} as an argument (${this.#naming}).`);
    if (other !== undefined) {
      notShown.push(
        `That the hash stands for ${name}: calls that bear it do not name them (${this.#others.length}), such as event ${other}.`,
      );
    } else if (this.#naming === 0) {
      notShown.push(`That the hash stands for ${name}: the server attests it, and no disclosed call bears it out.`);
    } else if (this.#unseen > 0) {
      notShown.push(`What the arguments were of other calls that bear the same hash (${this.#unseen}).`);
    }
    notShown.push('Calls that concern them under another name, or whose tool declares no subject.');
  }
}
