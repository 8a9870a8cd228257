import type { ExcerptHeader } from '#contracts/ledger';
import { fits } from '#contracts/proof/filter';
import type { AnyEvent } from './parse.ts';

/** The events that an excerpt's header asks for. It is given them in ledger order. */
export class Selection {
  readonly #header: ExcerptHeader;
  readonly #tree: Set<unknown>;

  constructor(header: ExcerptHeader) {
    this.#header = header;
    this.#tree = new Set([header.filter.runId].filter((id) => id !== undefined));
  }

  takes(event: AnyEvent & { parentId?: unknown }): boolean {
    const { filter, descendants } = this.#header;
    if (!descendants) return fits(filter, event);
    if (event.type === 'run.opened' && this.#tree.has(event.parentId)) this.#tree.add(event.runId);
    return this.#tree.has(event.runId);
  }
}

/** Looks through a whole ledger for an event that an excerpt of it should have held. */
export class Census {
  /** The first such event. */
  missing: number | undefined;
  readonly #selection: Selection;
  readonly #isReceipt: boolean;
  readonly #size: number;
  readonly #held: number[];
  #found = 0;

  /** `held` are the excerpt's events, in order, and `size` is that of its checkpoint. */
  constructor(header: ExcerptHeader, size: number, held: number[]) {
    this.#selection = new Selection(header);
    this.#isReceipt = header.descendants === true;
    this.#size = size;
    this.#held = held;
  }

  see(event: AnyEvent & { kind?: unknown }): void {
    const isHeld = this.#held[this.#found] === event.seq;
    if (isHeld) this.#found++;
    // An owner's receipt leaves out the runs of checks, and its verification says so.
    else if (this.#isReceipt && event.type === 'run.opened' && event.kind === 'system') return;
    if (event.seq < this.#size && this.#selection.takes(event) && !isHeld) this.missing ??= event.seq;
  }
}
