// Forgetting and erasing. Rows go first, with a note of what went; caches and the vector store follow that note.
import type { Erased } from '#contracts/memory';
import { type Database, PLATFORM } from '#infra/database/database';
import type { Logger } from '#infra/log';
import { type Catalogues, IDLE_MS } from '../search/catalogues.ts';
import type { VectorStore } from '../vectors/store.ts';
import { type Shelf, type Shelves, subjectHash } from './shelves.ts';
import { revise } from './write.ts';

const SLICE = 1000;
const NOTES_AT_ONCE = 20;
/** A note outlives every cache that could have missed it. */
const NOTE_LIFE_MS = 2 * IDLE_MS;

type Progress = { erased: number; done: boolean };

export class Remover {
  readonly #db: Database;
  readonly #shelves: Shelves;
  readonly #catalogues: Catalogues;
  readonly #vectors: VectorStore;
  readonly #log: Logger;

  constructor(parts: { db: Database; shelves: Shelves; catalogues: Catalogues; vectors: VectorStore; log: Logger }) {
    this.#db = parts.db;
    this.#shelves = parts.shelves;
    this.#catalogues = parts.catalogues;
    this.#vectors = parts.vectors;
    this.#log = parts.log;
  }

  /** It can never be recalled once this resolves, even if the vector store is down and has to be told later. */
  async forget({ tenant, id: shelf }: Shelf, id: string): Promise<boolean> {
    const removed = await this.#remove(tenant, shelf, 'and id = $3', [id]);
    await this.#purge(tenant).catch((err: unknown) =>
      this.#log.warn({ err, tenant }, 'a vector will be removed later'),
    );
    return removed > 0;
  }

  /** One slice. It is `done` only when the vector store has confirmed it all. */
  async erase(tenant: string, of: Erased): Promise<Progress> {
    if (of.kind === 'subject') return this.#eraseSubject(tenant, of.subject);
    const shelf = await (of.kind === 'owner' ? this.#shelves.find(tenant, of.owner) : this.#shelves.any(tenant));
    if (shelf) return { erased: await this.#eraseShelf(shelf), done: false };
    if (of.kind === 'tenant') await this.#db.query(tenant, 'delete from memory.tenants');
    return { erased: 0, done: true };
  }

  /** Finishes what a crash or an outage left undone. */
  async sweep(): Promise<void> {
    const text = 'select distinct tenant from memory.removals where due_at <= $1 limit 100';
    for (const { tenant } of await this.#db.query(PLATFORM, text, [this.#db.now()])) await this.#purge(tenant);
  }

  async #eraseSubject(tenant: string, subject: string): Promise<Progress> {
    const key = await this.#shelves.keyOf(tenant);
    if (!key) return { erased: 0, done: true };
    const hash = subjectHash(key, subject);
    const [found] = await this.#db.query(tenant, 'select shelf from memory.memories where subject = $1 limit 1', [
      hash,
    ]);
    const erased = found ? await this.#remove(tenant, found.shelf, 'and subject = $3', [hash]) : 0;
    return { erased, done: (await this.#purge(tenant)) === 0 && !found };
  }

  /** The shelf's key goes last, with its row. */
  async #eraseShelf({ tenant, id }: Shelf): Promise<number> {
    this.#catalogues.drop(id);
    const erased = await this.#remove(tenant, id, '', []);
    if (erased === SLICE) return erased;
    await this.#vectors.remove(id);
    await this.#db.query(tenant, 'delete from memory.shelves where id = $1 and size = 0', [id]);
    return erased;
  }

  async #remove(tenant: string, shelf: string, condition: string, values: unknown[]): Promise<number> {
    const removed = await this.#db.transaction(tenant, async (query) => {
      const state = await revise(query, shelf);
      const [gone] = await query<{ count: number }>(
        `with gone as (
           delete from memory.memories
           where shelf = $1 and seq = any(array(select seq from memory.memories where shelf = $1 ${condition} limit ${SLICE}))
           returning seq, length(terms) as bytes
         ), sums as (
           select count(*), sum(bytes) as bytes, array_agg(seq) as seqs from gone having count(*) > 0
         ), noted as (
           insert into memory.removals (shelf, revision, seqs) select $1, $2, seqs from sums
         )
         update memory.shelves set size = size - count, term_bytes = term_bytes - bytes from sums where id = $1
         returning count`,
        [shelf, state?.revision, ...values],
      );
      return gone?.count ?? 0;
    });
    await this.#catalogues.refresh([shelf]);
    return removed;
  }

  /**
   * Tells the vector store of the notes that are due, and says how many were. Each is told twice: at once, and as it
   * ends, in case a vector was on its way the first time.
   */
  async #purge(tenant: string): Promise<number> {
    const now = this.#db.now();
    const notes = await this.#db.query<{ shelf: string; revision: number; seqs: string[]; purged: boolean }>(
      tenant,
      `select shelf, revision, seqs, purged from memory.removals where due_at <= $1 limit ${NOTES_AT_ONCE}`,
      [now],
    );
    for (const { shelf, revision, seqs, purged } of notes) {
      await this.#vectors.remove(shelf, seqs.map(Number));
      const note = 'where shelf = $1 and revision = $2';
      if (purged) await this.#db.query(tenant, `delete from memory.removals ${note}`, [shelf, revision]);
      else {
        const text = `update memory.removals set purged = true, due_at = $3 ${note}`;
        await this.#db.query(tenant, text, [shelf, revision, now + NOTE_LIFE_MS]);
      }
    }
    return notes.length;
  }
}
