// Personal data that is kept from remote models.
import Type, { type Static } from 'typebox';
import { Choice, Dictionary, Form, Strict } from './shapes.ts';

export const maskLimits = { patterns: 32, patternLength: 500, valuesPerCall: 10_000, searchMs: 5000 } as const;

export const Mask = Strict({
  builtIn: Type.Optional(Type.Array(Choice(['email', 'phone', 'card', 'iban']), { maxItems: 4 })),
  /** Regular expressions in RE2's syntax, each under the name that its placeholders begin with. */
  patterns: Type.Optional(
    Dictionary(
      Form('^[a-z][a-z0-9_]{0,23}$', 'a name of up to 24 lower-case letters, digits and _'),
      Type.String({ minLength: 1, maxLength: maskLimits.patternLength }),
      maskLimits.patterns,
    ),
  ),
});
export type Mask = Static<typeof Mask>;

const HASH_LENGTH = 10;
/** At most. */
export const PLACEHOLDER_LENGTH = 24 + 1 + HASH_LENGTH;

export function placeholderOf(kind: string, hash: string): string {
  return `${kind.toUpperCase()}_${hash.slice(0, HASH_LENGTH)}`;
}

/** Finds whatever has the form of one of these. */
export function placeholderPattern(placeholders: string[]): RegExp {
  const kinds = new Set(placeholders.map((placeholder) => placeholder.slice(0, -HASH_LENGTH)));
  return new RegExp(`(?:${[...kinds].join('|')})[0-9a-f]{${HASH_LENGTH}}`, 'g');
}
