import type { Change } from '#contracts/changes';
import { type Line, type Span, spansOf, toned } from '../../cli/text/line.ts';
import { clipped, widthOf, wrapped } from '../../cli/text/width.ts';
import type { Key } from '../keys.ts';
import type { Host, Screen, Size, View } from '../screen.ts';
import { stepOf } from './pager.ts';
import { type Gathered, Reading } from './reading.ts';

const BATCH = 50;
const MOST_ITEMS = 1000;
const WIDEST_COLUMN = 22;
const LEAST_LAST_COLUMN = 18;

export interface Listing<Item> {
  title(): string;
  empty(): string;
  follows: Change['kind'];
  read(wanted: number): Promise<Gathered<Item>>;
  idOf(item: Item): string;
  /** The last column takes the room that is left. Those before it are dropped, last first, to make some. */
  headings: string[];
  cells(item: Item): (string | Span)[];
  hints: string[];
  press(key: Key, chosen: Item | undefined): void;
}

function aligned(rows: (string | Span)[][], width: number): Line[] {
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => Math.min(Math.max(...rows.map((row) => widthOf([row[column] ?? '']))), WIDEST_COLUMN));
  while (widths.length > 1 && widths.reduce((sum, each) => sum + each + 2, LEAST_LAST_COLUMN) > width) widths.pop();
  return rows.map((row) => [
    ...widths.flatMap((room, column) => {
      const cell = clipped([row[column] ?? ''], room);
      return [...cell, ' '.repeat(room - widthOf(cell) + 2)];
    }),
    row.at(-1) ?? '',
  ]);
}

/** The choice is of an item, not of a row: it stays with that item as others come, and is nothing once it has gone. */
export class List<Item> implements Screen {
  readonly #listing: Listing<Item>;
  readonly #reading: Reading<Gathered<Item>>;
  #wanted = BATCH;
  #chosenId?: string;
  #window = { top: 0, height: 1 };

  constructor(host: Host, listing: Listing<Item>) {
    this.#listing = listing;
    this.#reading = new Reading(host, async () => {
      const gathered = await listing.read(this.#wanted);
      const [first] = gathered.items;
      if (this.#items.length === 0) this.#chosenId = first && listing.idOf(first);
      return gathered;
    });
  }

  get #items(): Item[] {
    return this.#reading.value?.items ?? [];
  }

  get #place(): number {
    return this.#items.findIndex((item) => this.#listing.idOf(item) === this.#chosenId);
  }

  /** Such as "3" or "50+". Empty if there are none. */
  get count(): string {
    return `${this.#items.length || ''}${this.#reading.value?.hasMore ? '+' : ''}`;
  }

  title(): Line {
    return this.#listing.title();
  }

  hints(): string[] {
    return this.#place < 0 ? ['↑↓ choose'] : [...this.#listing.hints, '↑↓ choose'];
  }

  refresh(changes?: Change[]): void {
    if (changes?.some(({ kind }) => kind === this.#listing.follows) ?? true) this.#reading.refresh();
  }

  press(key: Key): void {
    const step = stepOf(key, this.#window.height);
    if (step === 0) this.#listing.press(key, this.#items[this.#place]);
    else this.#move(step);
  }

  #move(step: number): void {
    const place = Math.min(Math.max(this.#place + step, 0), this.#items.length - 1);
    const item = this.#items[place];
    this.#chosenId = item && this.#listing.idOf(item);
    if (place < this.#wanted - 1 || this.#wanted >= MOST_ITEMS) return;
    this.#wanted += BATCH;
    this.refresh();
  }

  view(size: Size): View {
    const { headings, cells, empty } = this.#listing;
    const { state } = this.#reading;
    if (this.#items.length === 0) return { rows: wrapped(state[0] ?? empty(), size.width) };

    const [place, height] = [this.#place, Math.max(size.height - state.length - 1, 1)];
    const kept = place < 0 ? this.#window.top : Math.min(Math.max(this.#window.top, place - height + 1), place);
    const top = Math.min(kept, Math.max(this.#items.length - height, 0));
    this.#window = { top, height };
    const shown = this.#items.slice(top, top + height).map(cells);
    const rows = aligned([headings.map((heading) => toned('quiet', heading)), ...shown], size.width - 2).map(
      (row, at) =>
        place >= 0 && at === place - top + 1
          ? [toned('accent', '› '), ...spansOf(row).map(({ text, tone }) => toned(tone ?? 'strong', text))]
          : ['  ', ...spansOf(row)],
    );
    return {
      rows: [...state, ...rows],
      position: place < 0 ? `${this.count} in all` : `${place + 1} of ${this.count}`,
    };
  }
}
