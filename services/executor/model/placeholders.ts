import { PLACEHOLDER_LENGTH, placeholderPattern } from '#contracts/masking';

/** Puts back the values that were masked in this very call. It knows no others, so it shows a caller nothing new. */
export class Placeholders {
  readonly #values: Map<string, string>;
  readonly #pattern?: RegExp;

  constructor(values: Record<string, string> = {}) {
    this.#values = new Map(Object.entries(values));
    if (this.#values.size > 0) this.#pattern = placeholderPattern([...this.#values.keys()]);
  }

  restore(text: string, within?: 'json'): string {
    if (!this.#pattern) return text;
    return text.replace(this.#pattern, (found) => {
      const value = this.#values.get(found) ?? found;
      return within === 'json' ? JSON.stringify(value).slice(1, -1) : value;
    });
  }

  /** How much of a text that is still being written, up to `length`, does not end inside a placeholder. */
  settledLength(text: string, length: number): number {
    if (!this.#pattern) return length;
    for (let at = Math.max(0, length - PLACEHOLDER_LENGTH); at < length; at++) {
      const begun = text.slice(at, length);
      if (!/^[A-Z]\w*$/.test(begun)) continue;
      for (const name of this.#values.keys()) if (name.length > begun.length && name.startsWith(begun)) return at;
    }
    return length;
  }
}
