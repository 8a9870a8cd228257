import { NOT_LOADED } from './suspension.ts';

const RECENT_ROWS = 64;

/** The rows of one table that the lane has read or written. Rows are never changed in place, only replaced. */
export class Table<Row extends { id: string }> {
  /** `null` is a row known not to exist. */
  readonly #rows = new Map<string, Row | null>();
  readonly #undo: (() => void)[];
  readonly wanted = new Set<string>();
  readonly changed = new Set<string>();
  /** The rows that steps have looked at lately, which the next steps will probably want too. */
  readonly #recent = new Set<string>();

  constructor(undo: (() => void)[]) {
    this.#undo = undo;
  }

  /** Asks for a row with the next read, so that a step that will need several does not wait for each in turn. */
  want(id: string): void {
    if (!this.#rows.has(id)) this.wanted.add(id);
  }

  find(id: string): Row | undefined {
    this.#recent.add(id);
    const row = this.#rows.get(id);
    if (row !== undefined) return row ?? undefined;
    this.wanted.add(id);
    throw NOT_LOADED;
  }

  /** A row that something else refers to, and so must exist. */
  get(id: string): Row {
    const row = this.find(id);
    if (!row) throw new Error(`The row ${id} is referred to and does not exist.`);
    return row;
  }

  getAll(ids: readonly string[]): Row[] {
    for (const id of ids) this.want(id);
    return ids.map((id) => this.get(id));
  }

  put(row: Row): Row {
    this.#replace(row.id, row);
    return row;
  }

  update(id: string, changes: Partial<Row>): Row {
    return this.put({ ...this.get(id), ...changes });
  }

  delete(id: string): void {
    this.#replace(id, null);
  }

  /** Takes the answer to a read of the wanted rows. What a step has written meanwhile is newer, and stays. */
  fill(found: Row[]): void {
    for (const row of found) if (!this.#rows.has(row.id)) this.#rows.set(row.id, row);
    for (const id of this.wanted) if (!this.#rows.has(id)) this.#rows.set(id, null);
    this.wanted.clear();
  }

  /** Asks for what was lately used in a table that proved stale, so that one read replaces a chain of misses. */
  wantAsIn(stale: Table<Row>): void {
    if (stale.#recent.size > RECENT_ROWS) return;
    for (const id of stale.#recent) {
      this.wanted.add(id);
      this.#recent.add(id);
    }
  }

  /** Between turns: marks the changes as written, and forgets all but the newest rows. */
  keep(count: number): void {
    this.changed.clear();
    this.wanted.clear();
    if (this.#recent.size > RECENT_ROWS) this.#recent.clear();
    // Trimming waits for a surplus, since finding a map's oldest entry is slow after many deletions.
    if (this.#rows.size <= 2 * count) return;
    for (const id of [...this.#rows.keys()].slice(0, this.#rows.size - count)) this.#rows.delete(id);
  }

  #replace(id: string, row: Row | null): void {
    const before = this.#rows.get(id);
    const wasChanged = this.changed.has(id);
    this.#undo.push(() => {
      if (before === undefined) this.#rows.delete(id);
      else this.#rows.set(id, before);
      if (!wasChanged) this.changed.delete(id);
    });
    this.#rows.set(id, row);
    this.changed.add(id);
  }
}
