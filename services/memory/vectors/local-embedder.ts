// Embedding by the local model, for tenants that have no provider.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parts } from '../parts.ts';
import { nextWork, storeVectors, textToEmbed } from './indexing.ts';
import type { LocalModel } from './local-model.ts';
import { spaceOf } from './store.ts';

/** After this a call goes on by keywords alone, as it does while the model is first fetched. */
const WAIT_MS = 3000;

type Needs = Pick<Parts, 'db' | 'shelves' | 'vectors' | 'log'>;

export class LocalEmbedder {
  readonly space: number;
  readonly #model: LocalModel;
  readonly #needs: Needs;
  /** The tenants that may have work, in the order of their turns. */
  readonly #due = new Set<string>();
  #working: Promise<void> | undefined;

  constructor(model: LocalModel, needs: Needs) {
    this.space = spaceOf(needs.vectors, model.name);
    this.#model = model;
    this.#needs = needs;
  }

  async embed(text: string): Promise<number[] | undefined> {
    const waiting = new AbortController();
    const late = sleep(WAIT_MS, undefined, { signal: waiting.signal });
    return Promise.race([this.#model.embed(textToEmbed(text)), late]).finally(() => waiting.abort());
  }

  /** Embeds, in the background, whatever the tenant has waiting. If that fails, its next search asks again. */
  catchUp(tenant: string): void {
    this.#due.add(tenant);
    this.#working ??= this.#work();
  }

  async stop(): Promise<void> {
    this.#model.stop();
    await this.#working;
  }

  async #work(): Promise<void> {
    for (const tenant of this.#due) {
      this.#due.delete(tenant);
      try {
        if (await this.#embedBatch(tenant)) this.#due.add(tenant);
      } catch (err) {
        this.#needs.log.warn({ err, tenant }, 'memories could not be embedded');
      }
    }
    this.#working = undefined;
  }

  /** Whether there may be more. */
  async #embedBatch(tenant: string): Promise<boolean> {
    const next = await nextWork(this.#needs, tenant, this.space, true);
    if (!next || next.shelf.embedder !== null) return false;
    const items = [];
    for (const { id, text } of next.work.items) {
      const vector = await this.#model.embed(text);
      if (!vector) return false;
      items.push({ id, vector });
    }
    await storeVectors(this.#needs, next.shelf, this.space, items);
    return true;
  }
}
