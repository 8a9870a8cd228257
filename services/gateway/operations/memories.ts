import { randomUUID } from 'node:crypto';
import { canonical } from '#contracts/json';
import type { MemoryEnvelope, Note } from '#contracts/memory-envelope';
import { invalid, notFound, Problem } from '#contracts/problems';
import { type Caller, isOwnWords } from '../access/credential.ts';
import { MemoryImporter } from '../memory/import.ts';
import { type Shelf, shelfFor } from '../memory/shelf.ts';
import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';
import { DEFAULT_PAGE_ITEMS } from './paging.ts';

const EXPORTED_AT_ONCE = 200;
const patiently = { timeoutMs: 60_000 };

function newId({ key: tenantKey, subject }: Caller, key: string = randomUUID()): string {
  return `mem_${tenantKey.hash('calls', canonical([subject, key])).slice(0, 32)}`;
}

/** A correction keeps the words that it does not replace, and an agent is shown those as well as the text. */
function keepsUntrusted(before: MemoryEnvelope, note: Note): boolean {
  const worded = ['name', 'thread', 'subject'] as const;
  return before.origin === 'untrusted' && worded.some((key) => before[key] !== undefined && note[key] === undefined);
}

export function memoryOperations({ bus, authority }: Parts) {
  async function existing({ at }: Shelf, id: string): Promise<MemoryEnvelope> {
    const { memory } = await bus.call('memory.get', { ...at, id });
    if (!memory) throw notFound(`memory ${id}`);
    return memory;
  }

  return {
    async listMemories(caller, { query: { owner, knowledge, limit = DEFAULT_PAGE_ITEMS, ...listing } }) {
      const shelf = await shelfFor(authority, caller, { owner, knowledge });
      await shelf.record({ type: 'memory.read' });
      return bus.call('memory.list', { ...shelf.at, ...listing, limit }, patiently);
    },

    async getMemory(caller, { params: { id }, query }) {
      const shelf = await shelfFor(authority, caller, query);
      const memory = await existing(shelf, id);
      await shelf.record({ type: 'memory.read', memoryId: id });
      return memory;
    },

    async addMemory(caller, { query, body: { vouch, private: isPrivate = false, ...note }, idempotencyKey }) {
      const shelf = await shelfFor(authority, caller, query);
      const id = newId(caller, idempotencyKey);
      const labels = { tainted: !isOwnWords(caller, vouch), private: isPrivate };
      const entries = [{ ...note, id, origin: 'trusted' as const }];
      await shelf.store({ type: 'memory.added', memoryId: id, labels }, () =>
        bus.call('memory.import', { ...shelf.at, entries, labels }, patiently),
      );
      const memory = await existing(shelf, id);
      if (memory.text !== note.text) throw new Problem('key_reused', 'This Idempotency-Key added a different memory.');
      return memory;
    },

    async correctMemory(caller, { params: { id }, query, body: { vouch, private: isPrivate = false, ...note } }) {
      const shelf = await shelfFor(authority, caller, query);
      const before = await existing(shelf, id);
      if (before.supersededAt) throw new Problem('conflict', `The memory ${id} has already been superseded.`);
      const memoryId = newId(caller);
      const tainted = !isOwnWords(caller, vouch) || keepsUntrusted(before, note);
      const labels = { tainted, private: isPrivate || before.private };
      const { memory } = await shelf.store({ type: 'memory.corrected', memoryId, supersedes: id, labels }, () =>
        bus.call('memory.correct', { ...shelf.at, id, newId: memoryId, note, labels }, patiently),
      );
      if (!memory) throw notFound(`memory ${id}`);
      return memory;
    },

    async deleteMemory(caller, { params: { id }, query }) {
      const shelf = await shelfFor(authority, caller, query);
      await existing(shelf, id);
      await shelf.record({ type: 'memory.erased', memoryId: id });
      await bus.call('memory.delete', { ...shelf.at, id }, patiently);
      return {};
    },

    async eraseMemories(caller, { query: { all, ...whose } }) {
      if (!all) throw invalid([{ path: ['all'], message: 'must be true' }]);
      const shelf = await shelfFor(authority, caller, whose);
      await shelf.record({ type: 'memory.erased' });
      const { tenant, owner } = shelf.at;
      for (let erased = 0; ; ) {
        const slice = await bus.call('memory.erase', { tenant, of: { kind: 'owner', owner } }, patiently);
        erased += slice.erased;
        if (slice.done) return { erased };
      }
    },

    async exportMemories(caller, { query }) {
      const shelf = await shelfFor(authority, caller, query);
      await shelf.record({ type: 'memory.exported' });
      const pageAt = (cursor?: string) =>
        bus.call('memory.list', { ...shelf.at, history: true, cursor, limit: EXPORTED_AT_ONCE }, patiently);
      // Before the answer begins, so that a service that is down is an error and not an empty file.
      const first = await pageAt();
      return (async function* () {
        for (let page = first; ; page = await pageAt(page.nextCursor)) {
          yield page.items.map((memory) => `${JSON.stringify(memory)}\n`).join('');
          if (page.nextCursor === null) return;
        }
      })();
    },

    async importMemories(caller, { query: { vouch, ...whose }, body }) {
      const shelf = await shelfFor(authority, caller, whose);
      return new MemoryImporter(bus, caller, shelf, vouch).read(body as AsyncIterable<Uint8Array>);
    },
  } satisfies Partial<Handlers>;
}
