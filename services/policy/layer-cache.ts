import { LRUCache } from 'lru-cache';
import { canonical, sha256 } from '#contracts/json';
import type { Layer, PolicyQuestion } from '#contracts/policy';
import { invalid } from '#contracts/problems';
import { type Selection, select } from './selection.ts';

const MAX_LENGTH = 32 * 1024 * 1024;
/** Charged for each entry besides its text, so that many small ones are bounded too. */
const ENTRY_LENGTH = 512;

/** Layers by digest, and what each says about a tool, so that a call costs nothing for the rules about other tools. */
export class LayerCache {
  readonly #layers: LRUCache<string, Layer>;
  readonly #selections: LRUCache<string, Selection>;

  /** `maxLength` bounds each of the two, in characters of JSON. */
  constructor(maxLength: number = MAX_LENGTH) {
    this.#layers = new LRUCache({ maxSize: maxLength });
    this.#selections = new LRUCache({ maxSize: maxLength });
  }

  remember(layers: Record<string, Layer>): void {
    for (const [digest, layer] of Object.entries(layers)) {
      const text = canonical(layer);
      if (sha256(text) !== digest) throw invalid([{ path: ['layers', digest], message: 'does not match its digest' }]);
      this.#layers.set(digest, layer, { size: ENTRY_LENGTH + text.length });
    }
  }

  /** A layer that came with the question is always found, whatever has been evicted. */
  selectionFor(digest: string, { tool, layers }: PolicyQuestion): Selection | undefined {
    const layer = this.#layers.get(digest) ?? layers?.[digest];
    if (!layer) return undefined;
    const key = digest + tool.name;
    let selection = this.#selections.get(key);
    if (!selection) {
      selection = select(layer, tool.name);
      // A selection keeps its rules alive, with their lists of tools, after their layer is evicted.
      this.#selections.set(key, selection, { size: ENTRY_LENGTH + JSON.stringify([...selection.rules]).length });
    }
    return selection;
  }
}
