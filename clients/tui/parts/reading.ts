import { setTimeout as sleep } from 'node:timers/promises';
import { type Line, toned } from '../../cli/text/line.ts';
import type { Host } from '../screen.ts';

/** A busy tenant's news would otherwise have it read without a pause. */
const REST_MS = 200;

export interface Gathered<Item> {
  items: Item[];
  hasMore: boolean;
}

/** A page can be short, so this reads on until it has enough or there is no more. */
export async function gather<Item>(
  wanted: number,
  read: (query: { cursor?: string; limit: number }) => Promise<{ items: Item[]; nextCursor: string | null }>,
): Promise<Gathered<Item>> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await read({ cursor, limit: Math.min(wanted - items.length, 200) });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && items.length < wanted);
  return { items, hasMore: cursor !== undefined };
}

/** Something read from the server, one reading at a time. A reading that fails leaves the last one on show. */
export class Reading<Value> {
  value?: Value;
  #error?: Error;
  #isReading = false;
  #isStale = false;
  readonly #host: Host;
  readonly #read: () => Promise<Value>;

  constructor(host: Host, read: () => Promise<Value>) {
    this.#host = host;
    this.#read = read;
    this.refresh();
  }

  /** That it is loading, or why it failed. Otherwise nothing. */
  get state(): Line[] {
    if (this.#error) return [[toned('bad', this.#error.message), ' Ctrl-R tries again.']];
    return this.value === undefined ? [[toned('quiet', 'Loading…')]] : [];
  }

  refresh(): void {
    this.#isStale = true;
    if (!this.#isReading) void this.#catchUp();
  }

  async #catchUp(): Promise<void> {
    this.#isReading = true;
    // Its owner may still be under construction.
    await Promise.resolve();
    while (this.#isStale) {
      this.#isStale = false;
      try {
        this.value = await this.#read();
        this.#error = undefined;
      } catch (error) {
        this.#error = error as Error;
      }
      this.#host.changed();
      await sleep(REST_MS, undefined, { ref: false });
    }
    this.#isReading = false;
  }
}
