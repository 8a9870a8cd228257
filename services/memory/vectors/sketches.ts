// A sketch is a vector's signs, in 48 bytes. Scanning a shelf's sketches finds the few vectors worth comparing exactly.
// Unlike a graph that all tenants share, it costs nothing to add to, and no neighbour's vectors can crowd out one's own.
import { Best } from '../search/best.ts';

const BITS = 384;
const WORDS = BITS / 32;

/** A longer vector is folded onto itself first. */
export function sketchOf(vector: number[]): Buffer {
  const sums = new Float64Array(BITS);
  for (const [at, value] of vector.entries()) (sums[at % BITS] as number) += value;
  const sketch = Buffer.alloc(BITS / 8);
  for (const [at, sum] of sums.entries()) if (sum > 0) (sketch[at >> 3] as number) |= 1 << (at & 7);
  return sketch;
}

function wordsOf(sketch: Buffer): Int32Array {
  return new Int32Array(Uint8Array.from(sketch).buffer);
}

function bitsIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** By slot. */
export class Sketches {
  #words = new Int32Array(0);
  #slots = 0;

  get bytes(): number {
    return this.#words.byteLength;
  }

  set(slot: number, sketch: Buffer): void {
    this.#slots = Math.max(this.#slots, slot + 1);
    if (this.#slots * WORDS > this.#words.length) {
      const grown = new Int32Array(Math.ceil(this.#slots * 1.5) * WORDS);
      grown.set(this.#words);
      this.#words = grown;
    }
    this.#words.set(wordsOf(sketch), slot * WORDS);
  }

  clear(slot: number): void {
    this.#words.fill(0, slot * WORDS, (slot + 1) * WORDS);
  }

  /** Of the slots that `admits`, those whose signs agree most with the vector's. */
  nearest(vector: number[], most: number, admits: (slot: number) => boolean): number[] {
    const [words, probe, best] = [this.#words, wordsOf(sketchOf(vector)), new Best<number>(most)];
    for (let slot = this.#slots - 1; slot >= 0; slot--) {
      let agreeing = BITS;
      for (let at = 0; at < WORDS; at++)
        agreeing -= bitsIn((words[slot * WORDS + at] as number) ^ (probe[at] as number));
      if (agreeing > best.floor && admits(slot)) best.offer(agreeing, slot);
    }
    return best.items();
  }
}
