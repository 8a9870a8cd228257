import { type Line, toned } from '../../cli/text/line.ts';
import { wrapped } from '../../cli/text/width.ts';
import type { Key } from '../keys.ts';

const ROWS = 3;

/** Text being typed. */
export class Field {
  #before = '';
  #after = '';

  get text(): string {
    return this.#before + this.#after;
  }

  set text(text: string) {
    [this.#before, this.#after] = [text, ''];
  }

  press({ name, text }: Key): void {
    if (text !== undefined) this.#before += text;
    else if (name === 'backspace') this.#before = this.#before.slice(0, this.#previous);
    else if (name === 'ctrl-w') this.#before = this.#before.slice(0, this.#before.trimEnd().lastIndexOf(' ') + 1);
    else if (name === 'ctrl-u') this.#before = '';
    else if (name === 'left') this.#moveTo(this.#previous);
    else if (name === 'right') this.#moveTo(this.#before.length + ([...this.#after.slice(0, 2)][0]?.length ?? 0));
    else if (name === 'home' || name === 'ctrl-a') this.#moveTo(0);
    else if (name === 'end' || name === 'ctrl-e') this.#moveTo(Infinity);
  }

  /** The rows up to the caret's, if there are too many to show all. */
  rows(width: number, placeholder = ''): Line[] {
    const caret = toned('accent', '▏');
    const [before = '', after = ''] = [this.#before, this.#after].map((text) => text.replaceAll('\n', '↵'));
    const rows = wrapped(['> ', before, caret, this.text ? after : toned('quiet', placeholder)], width, '  ');
    if (rows.length <= ROWS) return rows;
    const end = Math.max(rows.findIndex((row) => row.some(({ tone }) => tone === caret.tone)) + 1, ROWS - 1);
    return [...rows.slice(end - ROWS + 1, end), [toned('quiet', `  … ${rows.length} lines in all`)]];
  }

  get #previous(): number {
    return this.#before.length - ([...this.#before.slice(-2)].at(-1)?.length ?? 0);
  }

  #moveTo(at: number): void {
    [this.#before, this.#after] = [this.text.slice(0, at), this.text.slice(at)];
  }
}
