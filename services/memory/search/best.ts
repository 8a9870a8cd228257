/** The `most` items with the highest scores, kept without sorting all that are offered. */
export class Best<Item> {
  /** An item that scores no more than this will not be kept. */
  floor = 0;
  readonly #most: number;
  readonly #kept: [score: number, item: Item][] = [];

  constructor(most: number) {
    this.#most = most;
  }

  offer(score: number, item: Item): void {
    if (score > this.floor && this.#kept.push([score, item]) >= 2 * this.#most) this.#trim();
  }

  /** Best first. Of equals, the one offered first. */
  take(): [score: number, item: Item][] {
    this.#trim();
    return this.#kept;
  }

  items(): Item[] {
    return this.take().map(([, item]) => item);
  }

  #trim(): void {
    this.#kept.sort(([one], [other]) => other - one).splice(this.#most);
    this.floor = this.#kept[this.#most - 1]?.[0] ?? 0;
  }
}
