import { randomInt } from 'node:crypto';

const VALUE_BYTES = 4;

/**
 * A map from ids to 32-bit counts, for what must be remembered to the end of a ledger. It takes little more than the
 * ids' own bytes, outside the heap, and is exact. Ids are ASCII and under 256 characters, as the schema has checked.
 */
export class IdTable {
  /** Records of a value, a length and an id. The first byte is unused, so that 0 can mean an empty slot. */
  #records = Buffer.alloc(4096);
  #used = 1;
  /** Where each record starts, in open addressing, at most half full. */
  #slots = new Uint32Array(256);
  #count = 0;
  /** Ids cannot be chosen ahead of time to collide. */
  readonly #seed = randomInt(2 ** 32);

  has(id: string): boolean {
    return this.#slots[this.#slotOf(id)] !== 0;
  }

  get(id: string): number | undefined {
    const record = this.#slots[this.#slotOf(id)];
    return record ? this.#records.readUInt32LE(record) : undefined;
  }

  set(id: string, value = 0): void {
    const slot = this.#slotOf(id);
    const record = this.#slots[slot] || this.#append(id);
    this.#slots[slot] = record;
    this.#records.writeUInt32LE(value, record);
    if (this.#count * 2 > this.#slots.length) this.#spread();
  }

  #append(id: string): number {
    const record = this.#used;
    this.#used += VALUE_BYTES + 1 + id.length;
    if (this.#used > this.#records.length) {
      // Pages that nothing has written to take no memory yet.
      const larger = Buffer.alloc(this.#records.length * 2);
      this.#records.copy(larger);
      this.#records = larger;
    }
    this.#records[record + VALUE_BYTES] = id.length;
    this.#records.write(id, record + VALUE_BYTES + 1, 'latin1');
    this.#count++;
    return record;
  }

  #idAt(record: number): string {
    const start = record + VALUE_BYTES + 1;
    return this.#records.toString('latin1', start, start + (this.#records[start - 1] as number));
  }

  #holds(record: number, id: string): boolean {
    const start = record + VALUE_BYTES + 1;
    if (this.#records[start - 1] !== id.length) return false;
    for (let at = id.length - 1; at >= 0; at--) if (this.#records[start + at] !== id.charCodeAt(at)) return false;
    return true;
  }

  /** The slot that holds the id, or the empty one where it belongs. */
  #slotOf(id: string): number {
    let hash = this.#seed | 0;
    for (let at = 0; at < id.length; at++) {
      hash = Math.imul(hash ^ id.charCodeAt(at), 0x5bd1e995);
      hash ^= hash >>> 15;
    }
    const mask = this.#slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const record = this.#slots[slot];
      if (!record || this.#holds(record, id)) return slot;
    }
  }

  #spread(): void {
    const crowded = this.#slots;
    this.#slots = new Uint32Array(crowded.length * 2);
    for (const record of crowded) if (record) this.#slots[this.#slotOf(this.#idAt(record))] = record;
  }
}
