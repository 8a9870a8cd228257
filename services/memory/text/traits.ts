// What the form of a text says about its use, whatever it is about.
import { TELLS_WHEN } from './english.ts';
import { wordsOf } from './words.ts';

/** Bits of a memory's `traits`. */
export const Trait = { asks: 1, endsAsking: 2, tellsWhen: 4 } as const;

export function traitsOf(text: string): number {
  return (
    (/[?？؟]/.test(text) ? Trait.asks : 0) |
    (/[?？؟]/.test(text.trimEnd().slice(-1)) ? Trait.endsAsking : 0) |
    (TELLS_WHEN.test(text) ? Trait.tellsWhen : 0)
  );
}

/** The first word of a short label before a colon, as in `Ana: I moved`. */
export function speakerOf(text: string): string | undefined {
  const label = /^([^:：\n]{1,40})(: |：)/.exec(text)?.[1];
  const words = wordsOf(label ?? '');
  return words.length <= 3 ? words[0] : undefined;
}
