import { type Line, plain, type Span, toned } from '../../cli/text/line.ts';
import { wrapped } from '../../cli/text/width.ts';
import type { Key } from '../keys.ts';
import type { Size, View } from '../screen.ts';

/** How far a key moves, in rows. */
export function stepOf({ name }: Key, page: number): number {
  const steps = { up: -1, k: -1, down: 1, j: 1, 'page-up': -page, b: -page, 'page-down': page, ' ': page };
  return { ...steps, home: -Infinity, g: -Infinity, end: Infinity, G: Infinity }[name] ?? 0;
}

/** A row that only carries a line on is marked, so that no long text can pass for a line of its own. */
function hangingOf(line: Line): Line {
  const lead = /^ {0,12}(│ )?/.exec(plain(line)) as RegExpExecArray;
  return [toned('quiet', lead[1] ? lead[0] : `${lead[0]}  ↪ `)];
}

/** Lines, wrapped and never cut, with a window that scrolls over them. */
export class Pager {
  /** Whether the last frame showed the last row. */
  isAtEnd = false;
  readonly #follows: boolean;
  #top: number;
  #window = { top: 0, height: 1 };
  #wrapping = { width: 0, rows: new WeakMap<object, Span[][]>() };

  /** One that `follows` begins at the end, and stays there as lines come until it is scrolled away. */
  constructor({ follows = false } = {}) {
    this.#follows = follows;
    this.#top = follows ? Infinity : 0;
  }

  press(key: Key): void {
    const step = stepOf(key, Math.max(this.#window.height - 1, 1));
    if (step !== 0) this.#top = Math.max((this.#top === Infinity ? this.#window.top : this.#top) + step, 0);
  }

  view(lines: Line[], { width, height }: Size): View {
    if (width !== this.#wrapping.width) this.#wrapping = { width, rows: new WeakMap() };
    const rows = lines.flatMap((line) => this.#rowsOf(line));
    const last = Math.max(rows.length - height, 0);
    const top = Math.min(this.#top, last);
    this.isAtEnd = top === last;
    this.#top = this.#follows && this.isAtEnd ? Infinity : top;
    this.#window = { top, height };
    const hidden = [top > 0 && `↑ ${top} more`, top < last && `↓ ${last - top} more`].filter(Boolean);
    return { rows: rows.slice(top, top + height), position: hidden.join('  ') };
  }

  #rowsOf(line: Line): Span[][] {
    const { width, rows: known } = this.#wrapping;
    if (typeof line === 'string') return wrapped(line, width, hangingOf(line));
    const rows = known.get(line) ?? wrapped(line, width, hangingOf(line));
    known.set(line, rows);
    return rows;
  }
}
