import type { Json, JsonObject } from '#contracts/json';
import { membersOf } from '#contracts/json-text';
import type { Disclosure } from '#contracts/ledger';
import { fieldsOf } from '../parse.ts';

/**
 * How the file knows what a payload held: `proved` by its event's hash, or only `attested` by the server. Otherwise why
 * it does not.
 */
export type Source = 'proved' | 'attested' | 'erased' | 'withheld' | 'not kept' | 'undisclosed';

export function sourceOf({ payload, extract, erased, withheld }: Disclosure, wasAsked: boolean): Source {
  if (payload) return 'proved';
  if (extract) return 'attested';
  if (erased) return 'erased';
  if (withheld) return 'withheld';
  return wasAsked ? 'not kept' : 'undisclosed';
}

/** What an entry shows of its payload. It is parsed only if it is asked about. */
export class Content {
  readonly source: Source;
  readonly #text: string;
  #members: Record<string, unknown> | undefined;

  constructor(disclosure: Disclosure, source: Source) {
    this.source = source;
    this.#text = disclosure.payload?.text ?? (disclosure.extract ? JSON.stringify(disclosure.extract) : '{}');
  }

  get characters(): number {
    return this.#text.length;
  }

  member(name: string): Json | undefined {
    this.#members ??= fieldsOf(this.#text);
    return (this.#members as JsonObject)[name];
  }

  /** As it was written, with every digit. */
  textOf(name: string): string | undefined {
    return this.member(name) === undefined ? undefined : membersOf(this.#text).get(name);
  }
}
