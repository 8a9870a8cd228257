// The catalogues that this replica holds. Each is brought up to its shelf's revision before it is searched, so any
// replica sees any other's writes at once.
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { memoryLimits } from '#contracts/memory-envelope';
import { type Database, PLATFORM } from '#infra/database/database';
import { readInOrder } from '../shelf/in-order.ts';
import type { Shelf } from '../shelf/shelves.ts';
import { Catalogue, type Change, type IndexRow } from './catalogue.ts';
import { SLOTS } from './postings.ts';

/** A catalogue that is not searched for this long is dropped. */
export const IDLE_MS = 3_600_000;
/** The largest shelf fits. */
const CACHE_BYTES = 512 * 2 ** 20;
const MOST_CATALOGUES = 10_000;
const PAGE_ROWS = 2000;
const PAGE_TERM_BYTES = 2 ** 20;

const CHANGEABLE = 'seq, least(superseded_at, expires_at) as until, space, sketch';
const ADDED = `
  select * from (
    select ${CHANGEABLE}, at, recorded_at as "recordedAt", untrusted, private, confidence, thread, subject, speaker, traits,
      terms, lead(seq) over page is not null as more, sum(length(terms)) over page - length(terms) as bytes
    from memory.memories where shelf = $1 and seq > $2
    window page as (order by seq rows unbounded preceding) order by seq limit ${PAGE_ROWS}
  ) as page where bytes < ${PAGE_TERM_BYTES} order by seq`;
const CHANGED = `
  select ${CHANGEABLE}, changed from memory.memories
  where shelf = $1 and changed is not null and (changed, seq) > ($2, $3) order by changed, seq limit ${PAGE_ROWS}`;
const REMOVED = 'select unnest(seqs) as seq from memory.removals where shelf = $1 and revision > $2';

interface Held {
  tenant: string;
  catalogue: Catalogue;
  /** One catches up at a time. */
  turn: LimitFunction;
}

export class Catalogues {
  readonly #db: Database;
  readonly #held = new LRUCache<string, Held>({ max: MOST_CATALOGUES, maxSize: CACHE_BYTES, ttl: IDLE_MS });

  constructor(db: Database) {
    this.#db = db;
  }

  async of({ tenant, id, revision }: Shelf): Promise<Catalogue> {
    let held = this.#held.get(id);
    if (!held) {
      held = { tenant, catalogue: new Catalogue(), turn: pLimit(1) };
      this.#held.set(id, held, { size: 1 });
    }
    await this.#catchUp(id, held, revision);
    // The cache weighs a value again only if it is a new one. What was dropped meanwhile stays dropped.
    if (this.#held.has(id)) this.#held.set(id, { ...held }, { size: Math.min(held.catalogue.bytes + 1, CACHE_BYTES) });
    return held.catalogue;
  }

  drop(shelf: string): void {
    this.#held.delete(shelf);
  }

  /** Takes out of the caches whatever any replica has removed from these shelves, searched or not. */
  async refresh(shelves: string[] = this.#shelvesHeld()): Promise<void> {
    const ids = shelves.filter((id) => this.#held.has(id));
    if (ids.length === 0) return;
    const rows = await this.#db.query<{ id: string; revision: number; removed: number | null }>(
      PLATFORM,
      `select id, revision, (select max(revision) from memory.removals where shelf = id) as removed
       from memory.shelves where id = any($1)`,
      [ids],
    );
    const live = new Map(rows.map((row) => [row.id, row]));
    for (const id of ids) {
      const [row, held] = [live.get(id), this.#held.peek(id)];
      if (!row) this.drop(id);
      else if (held && (row.removed ?? 0) > held.catalogue.revision) await this.#catchUp(id, held, row.revision);
    }
  }

  #shelvesHeld(): string[] {
    this.#held.purgeStale();
    return [...this.#held.keys()];
  }

  /** Rows newer than `revision` may be read too. Taking them in twice changes nothing. */
  #catchUp(id: string, { tenant, catalogue, turn }: Held, revision: number): Promise<void> {
    return turn(async () => {
      if (catalogue.revision >= revision) return;
      // What is empty has nothing to change or to remove, unless a first load broke off.
      if (catalogue.lastSeq > 0) {
        await this.#applyChanges(tenant, id, catalogue);
        const removed = await this.#db.query<{ seq: number }>(tenant, REMOVED, [id, catalogue.revision]);
        catalogue.remove(removed.map(({ seq }) => seq));
      }
      for (let more = true; more; ) {
        const rows = await readInOrder<IndexRow & { more: boolean }>(this.#db, tenant, ADDED, [id, catalogue.lastSeq]);
        if (rows.length > 0) catalogue.add(rows);
        more = rows.at(-1)?.more ?? false;
      }
      catalogue.revision = revision;
      // Slots are not used again, so a catalogue that could run out of them is read afresh next time.
      if (catalogue.entries.length > SLOTS - memoryLimits.perOwner) this.drop(id);
    });
  }

  async #applyChanges(tenant: string, id: string, catalogue: Catalogue): Promise<void> {
    let after: number[] | undefined = [catalogue.revision, Number.MAX_SAFE_INTEGER];
    while (after) {
      const rows: (Change & { changed: number })[] = await readInOrder(this.#db, tenant, CHANGED, [id, ...after]);
      for (const row of rows) catalogue.change(row);
      const last = rows[PAGE_ROWS - 1];
      after = last && [last.changed, last.seq];
    }
  }
}
