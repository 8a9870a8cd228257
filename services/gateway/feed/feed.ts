import type { FeedMessage } from '#contracts/changes';
import type { Caller } from '../access/credential.ts';
import { KEEP_ALIVE, KEEP_ALIVE_MS } from '../ledger/follow.ts';
import { projectChange } from '../projection.ts';
import { Lookout, type Needs } from './lookout.ts';

/** A viewer who is further behind than this does better to read its lists again. */
const MAX_BEHIND_EVENTS = 10_000;

function framed(next: number, message: FeedMessage): string {
  return `id: ${next - 1}\nevent: ${message.type}\ndata: ${JSON.stringify(message)}\n\n`;
}

/** Each tenant's changes, as far as a viewer may see them. */
export class Feed {
  readonly #needs: Needs;
  readonly #lookouts = new Map<string, Lookout>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** Server-sent events, until the viewer's token stops being good. `size` is the ledger's as the viewer arrives. */
  async *follow(viewer: Caller, size: number, after?: number, signal?: AbortSignal): AsyncGenerator<string> {
    const known = this.#lookouts.get(viewer.tenant);
    const lookout = known ?? new Lookout(this.#needs, viewer.tenant);
    const watch = lookout.join(viewer);
    if (!known) {
      this.#lookouts.set(viewer.tenant, lookout);
      void lookout.keepWatch(() => this.#lookouts.delete(viewer.tenant));
    }
    signal?.addEventListener('abort', () => watch.stir());

    try {
      // A cursor past the end is from before a restore.
      const resumes = after !== undefined && after < size;
      let next = resumes ? after + 1 : size;
      let spokeAt = Date.now();
      yield resumes ? framed(next, { type: 'changes', changes: [] }) : framed(next, { type: 'reset' });

      for (let told = next; lookout.serves(viewer) && !signal?.aborted; ) {
        let message: FeedMessage | undefined;
        if (lookout.size - next > MAX_BEHIND_EVENTS) {
          next = lookout.size;
          message = { type: 'reset' };
        } else if (next < lookout.size) {
          const { end, touched } = await lookout.page(next);
          const changes = touched.flatMap((each) => projectChange(viewer, each) ?? []);
          next = end;
          if (changes.length > 0) message = { type: 'changes', changes };
        } else await watch.next(Math.max(0, spokeAt + KEEP_ALIVE_MS - Date.now()));

        if (!lookout.serves(viewer) || (!message && Date.now() - spokeAt < KEEP_ALIVE_MS)) continue;
        yield message || told < next ? framed(next, message ?? { type: 'changes', changes: [] }) : KEEP_ALIVE;
        told = next;
        spokeAt = Date.now();
      }
      if (lookout.failure) throw lookout.failure;
    } finally {
      watch.close();
    }
  }
}
