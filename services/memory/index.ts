// The memory service: it keeps what agents and people want remembered, encrypted, and finds it again.
import { join } from 'node:path';
import { repeat } from '#infra/repeat';
import type { Ground, RunningService } from '#infra/service';
import { dispatch } from './dispatch.ts';
import { handlersOf } from './handlers.ts';
import type { Parts } from './parts.ts';
import { Catalogues } from './search/catalogues.ts';
import { Remover } from './shelf/remover.ts';
import { Shelves } from './shelf/shelves.ts';
import { LocalEmbedder } from './vectors/local-embedder.ts';
import { LocalModel } from './vectors/local-model.ts';
import { pgvectorStore } from './vectors/pgvector.ts';
import type { VectorStore } from './vectors/store.ts';

/** Within this, what one replica has removed has left every other's cache. */
const SWEEP_MS = 5000;

async function storeOf({ db, env }: Ground): Promise<VectorStore> {
  if (!env.QDRANT_URL) return pgvectorStore(db);
  const { qdrantStore } = await import('./vectors/qdrant.ts');
  return qdrantStore({ url: env.QDRANT_URL, apiKey: env.QDRANT_API_KEY, prefix: env.QDRANT_PREFIX || 'sluice' });
}

function modelOf({ env, dataDirectory, log }: Ground): LocalModel | undefined {
  const cache = env.SLUICE_MEMORY_MODEL_CACHE || (dataDirectory && join(dataDirectory, 'models'));
  return env.SLUICE_MEMORY_MODEL ? new LocalModel(env.SLUICE_MEMORY_MODEL, cache, env, log) : undefined;
}

export async function startMemory(ground: Ground): Promise<RunningService> {
  const { bus, db, masterKey, log } = ground;
  const [shelves, catalogues, vectors] = [new Shelves(db, masterKey), new Catalogues(db), await storeOf(ground)];
  const stores = { db, log, shelves, catalogues, vectors };
  const model = modelOf(ground);
  const parts: Parts = { ...stores, remover: new Remover(stores), local: model && new LocalEmbedder(model, stores) };

  await bus.serve({ 'memory.dispatch': (request) => dispatch(parts, request), ...handlersOf(parts) });
  const stopRefreshing = repeat(SWEEP_MS, log, () => catalogues.refresh());
  const stopSweeping = repeat(SWEEP_MS, log, () => parts.remover.sweep());

  return {
    async stop() {
      await bus.drain();
      await Promise.all([stopRefreshing(), stopSweeping(), parts.local?.stop()]);
    },
  };
}
