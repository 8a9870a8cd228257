// Qdrant holds one collection for each length of vector. A point has a shelf's random id, two numbers, and no text.
import { QdrantClient } from '@qdrant/js-client-rest';
import { sha256 } from '#contracts/json';
import { Problem } from '#contracts/problems';
import type { VectorStore } from './store.ts';

const TIMEOUT_MS = 5000;

export interface QdrantSettings {
  url: string;
  apiKey?: string;
  /** Its collections are called `PREFIX-384` and so on. */
  prefix: string;
}

function pointId(shelf: string, seq: number): string {
  return sha256(`${shelf} ${seq}`).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

const is = (key: string, value: string | number): object => ({ key, match: { value } });

function connect({ url, apiKey }: QdrantSettings): QdrantClient {
  const address = URL.parse(url);
  if (!address?.protocol.startsWith('http')) throw new Error('QDRANT_URL must be a URL such as http://qdrant:6333.');
  return new QdrantClient({
    url: address.origin,
    prefix: address.pathname.replace(/\/$/, ''),
    // Otherwise a URL with no port would mean 6333.
    port: null,
    headers: { 'api-key': apiKey ?? '' },
    timeout: TIMEOUT_MS,
    checkCompatibility: false,
  });
}

export function qdrantStore(settings: QdrantSettings): VectorStore {
  const { prefix } = settings;
  if (!/^[\w-]{1,64}$/.test(prefix)) throw new Error('QDRANT_PREFIX must be up to 64 letters, digits, - and _.');
  const client = connect(settings);
  const collectionOf = (vector: number[]): string => `${prefix}-${vector.length}`;
  /** Those that this replica has seen to be complete. */
  const prepared = new Set<string>();

  async function collections(): Promise<string[]> {
    const names = (await client.getCollections()).collections.map(({ name }) => name);
    return names.filter((name) => name.replace(/-\d+$/, '') === prefix && name !== prefix);
  }

  async function create(collection: string, size: number): Promise<void> {
    try {
      // A graph for each shelf and none across them, since no search crosses shelves.
      await client.createCollection(collection, {
        vectors: { size, distance: 'Dot' },
        hnsw_config: { m: 0, payload_m: 16 },
      });
    } catch (error) {
      // Another replica may have been first.
      if (!(await collections()).includes(collection)) throw error;
    }
  }

  async function index(collection: string): Promise<void> {
    await client.createPayloadIndex(collection, {
      field_name: 'shelf',
      field_schema: { type: 'keyword', is_tenant: true },
    });
    await client.createPayloadIndex(collection, {
      field_name: 'space',
      field_schema: { type: 'integer', lookup: true, range: false },
    });
    prepared.add(collection);
  }

  async function removeFrom(names: string[], shelf: string, seqs?: number[]): Promise<void> {
    const selector = seqs
      ? { points: seqs.map((seq) => pointId(shelf, seq)) }
      : { filter: { must: [is('shelf', shelf)] } };
    for (const name of names) await client.delete(name, { ...selector, wait: true });
  }

  return {
    name: `qdrant ${prefix}`,

    async put({ id: shelf }, space, points) {
      const first = points[0]?.vector ?? [];
      const [collection, known] = [collectionOf(first), await collections()];
      if (!known.includes(collection)) await create(collection, first.length);
      if (!known.includes(collection) || !prepared.has(collection)) await index(collection);
      const others = known.filter((name) => name !== collection);
      await removeFrom(
        others,
        shelf,
        points.map(({ seq }) => seq),
      );
      await client.upsert(collection, {
        points: points.map(({ seq, vector }) => ({ id: pointId(shelf, seq), vector, payload: { shelf, space, seq } })),
        wait: true,
      });
    },

    async nearest({ id: shelf }, { space, vector, limit, shortlist, narrowed }) {
      const among = narrowed ? [{ has_id: shortlist().map((seq) => pointId(shelf, seq)) }] : [];
      const filter = { must: [is('shelf', shelf), is('space', space), ...among] };
      const { points } = await client.query(collectionOf(vector), {
        query: vector,
        filter,
        limit,
        with_payload: ['seq'],
      });
      return points.map(({ payload, score }) => ({ seq: Number(payload?.seq), similarity: score }));
    },

    async remove(shelf, seqs) {
      try {
        await removeFrom(await collections(), shelf, seqs);
      } catch (error) {
        const detail = `Qdrant did not remove the vectors: ${(error as Error).message}`;
        throw new Problem('unavailable', detail, { retryAfterSeconds: 5 });
      }
    },
  };
}
