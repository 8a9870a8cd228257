// What the gateway asks for people and for its own work, outside any run.
import { memoryLimits } from '#contracts/memory-envelope';
import type { Handlers } from '#infra/bus/bus';
import type { Parts } from './parts.ts';
import { recall } from './search/recall.ts';
import { envelopeOf } from './shelf/envelope.ts';
import { listMemories, readMemories, readMemory } from './shelf/read.ts';
import { addMemories, requireCurrent } from './shelf/write.ts';
import { nextWork, storeVectors } from './vectors/indexing.ts';
import { spaceOf, unit } from './vectors/store.ts';

export function handlersOf(parts: Parts): Handlers {
  const { db, shelves, catalogues, vectors, remover, local } = parts;
  return {
    async 'memory.list'({ tenant, owner, query, ...listing }) {
      const shelf = await shelves.find(tenant, owner);
      if (!shelf) return { items: [], nextCursor: null };
      if (query === undefined) return listMemories(db, shelf, listing);
      const vector = shelf.embedder === null ? await local?.embed(query) : undefined;
      const embedding = local && vector && { space: local.space, vector: unit(vector) };
      const search = {
        ...listing,
        query,
        limit: Math.min(listing.limit ?? memoryLimits.results, memoryLimits.results),
      };
      const found = await recall(parts, shelf, await catalogues.of(shelf), search, embedding);
      return { items: found.map(({ memory }) => memory), nextCursor: null };
    },

    async 'memory.get'({ tenant, owner, id }) {
      const shelf = await shelves.find(tenant, owner);
      return { memory: (shelf && (await readMemory(db, shelf, id))) ?? null };
    },

    async 'memory.correct'({ tenant, owner, id, newId, note, labels }) {
      const shelf = await shelves.find(tenant, owner);
      const old = shelf && (await readMemory(db, shelf, id));
      if (!old) return { memory: null };
      const earlier = await readMemory(db, shelf, newId);
      if (earlier) return { memory: earlier };
      requireCurrent(old);
      const { runId, recordedAt, origin, ...kept } = old;
      const memory = envelopeOf({ ...kept, ...note, id: newId, supersedes: id }, owner, labels, db.now());
      await addMemories(db, shelf, [memory]);
      local?.catchUp(tenant);
      return { memory };
    },

    async 'memory.delete'({ tenant, owner, id }) {
      const shelf = await shelves.find(tenant, owner);
      return { deleted: shelf !== undefined && (await remover.forget(shelf, id)) };
    },

    async 'memory.import'({ tenant, owner, entries, labels }) {
      const memories = entries.map((entry) => envelopeOf(entry, owner, labels, db.now()));
      const ids = memories.map(({ id }) => id);
      const shelf = await shelves.open(tenant, owner);
      // What is there is not indexed again, so an import that ran out of time gets further when it is repeated.
      const held = await readMemories(db, shelf, ids);
      const fresh = memories.filter(({ id }) => !held.has(id));
      const imported = fresh.length > 0 ? await addMemories(db, shelf, fresh) : 0;
      local?.catchUp(tenant);
      const clashing = memories.filter(({ id, text }) => held.has(id) && held.get(id)?.text !== text);
      return { ids, imported, clashes: clashing.map(({ id }) => id) };
    },

    'memory.erase': ({ tenant, of }) => remover.erase(tenant, of),

    async 'memory.index'({ tenant, embedder, withPrivate = false, done }) {
      const space = spaceOf(vectors, embedder);
      await shelves.noteEmbedder(tenant, embedder);
      const shelf = done && (await shelves.find(tenant, done.owner));
      if (shelf) await storeVectors(parts, shelf, space, done.items);
      return { work: (await nextWork(parts, tenant, space, withPrivate))?.work };
    },
  };
}
