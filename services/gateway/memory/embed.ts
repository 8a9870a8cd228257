import { memoryLimits } from '#contracts/memory-envelope';
import type { Embeddings } from '#contracts/models';
import { inSystemRun, resultOf, type SystemNeeds } from '../runs/system.ts';
import type { Embedder } from './catalogs.ts';

const TOOL = 'model.embed';
const WITHIN_MS = 120_000;

/** One vector for each text, got through the gate in a system run whose payloads are erased with `owner`'s. */
export function embed(
  needs: SystemNeeds,
  { tenant, owner, embedder }: { tenant: string; owner?: string; embedder: Embedder },
  texts: string[],
): Promise<number[][]> {
  return inSystemRun(needs, { tenant, owner, tools: [TOOL], withinMs: WITHIN_MS }, async (call) => {
    const { vectors }: Embeddings = JSON.parse(resultOf(await call(TOOL, { model: embedder.model, texts })));
    if (vectors.length !== texts.length) throw new Error(`${texts.length} texts got ${vectors.length} vectors.`);
    const dimensions = vectors[0]?.length ?? 0;
    if (
      dimensions === 0 ||
      dimensions > memoryLimits.dimensions ||
      vectors.some(({ length }) => length !== dimensions)
    ) {
      throw new Error(`The vectors must all have one length, from 1 to ${memoryLimits.dimensions}.`);
    }
    return vectors;
  });
}
