import { namesTool } from '#contracts/covenant';
import type { EventOf } from '#contracts/events';
import { broken } from './broken.ts';

/** Stops of the tenant and of tools. Which agent a run belongs to is in its payload, so other stops cannot be checked. */
export class Stops {
  readonly #standing = new Map<string, EventOf<'stop.added'>>();

  follow(event: EventOf<'stop.added' | 'stop.lifted'>): void {
    if (event.type === 'stop.added') this.#standing.set(event.stopId, event);
    else this.#standing.delete(event.stopId);
  }

  fence(tool: string, what: string): void {
    for (const { stopId, kind, name } of this.#standing.values()) {
      if (kind === 'tenant' || (kind === 'tool' && namesTool(name, tool))) {
        throw broken('NoBypass', `${what} while the stop ${stopId} covers ${tool}`);
      }
    }
  }
}
