import { sha256 } from '#contracts/json';

/** A stream of choices that depends only on its seed. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  between(low: number, high: number): number {
    const share = Number.parseInt(sha256(`${this.#seed}/${this.#drawn++}`).slice(0, 12), 16) / 2 ** 48;
    return low + Math.floor(share * (high - low + 1));
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.between(0, rest.length - 1), 1));
  }
}
