// Reading envelopes. Whatever an index or a vector store suggests, only what is read here is ever returned.
import type { MemoryListing } from '#contracts/memory';
import type { MemoryEnvelope } from '#contracts/memory-envelope';
import { type Database, parameters } from '#infra/database/database';
import { msOf, nameHash, openEnvelope, SEALED_COLUMNS, type SealedRow } from './envelope.ts';
import { readInOrder } from './in-order.ts';
import type { Shelf } from './shelves.ts';

const DEFAULT_PAGE = 100;
const PAGE_BYTES = 4 * 2 ** 20;
/** Of the memories that share a name, the latest. */
const NAMESAKES = 8;

export async function readMemory(db: Database, shelf: Shelf, id: string): Promise<MemoryEnvelope | undefined> {
  const text = `select ${SEALED_COLUMNS} from memory.memories where shelf = $1 and id = $2`;
  const [row] = await db.query<SealedRow>(shelf.tenant, text, [shelf.id, id]);
  return row && openEnvelope(shelf, row);
}

/** Those that exist, by their id. */
export async function readMemories(db: Database, shelf: Shelf, ids: string[]): Promise<Map<string, MemoryEnvelope>> {
  // One lookup for each, so that no plan made while the table was small can scan the shelf.
  const text = `select found.* from unnest($2::text[]) as wanted(id),
    lateral (select ${SEALED_COLUMNS} from memory.memories where shelf = $1 and id = wanted.id limit 1) as found`;
  const rows = await db.query<SealedRow>(shelf.tenant, text, [shelf.id, ids]);
  return new Map(rows.map((row) => [row.id, openEnvelope(shelf, row)]));
}

/** Those that still exist, by their place. */
export async function readPlaces(db: Database, shelf: Shelf, seqs: number[]): Promise<Map<number, MemoryEnvelope>> {
  if (seqs.length === 0) return new Map();
  const text = `select ${SEALED_COLUMNS} from memory.memories where shelf = $1 and seq = any($2)`;
  const rows = await db.query<SealedRow>(shelf.tenant, text, [shelf.id, seqs]);
  return new Map(rows.map((row) => [row.seq, openEnvelope(shelf, row)]));
}

/** The places that each link may mean: the memory with that id, then those with that name, trusted and latest first. */
export async function resolveLinks(db: Database, shelf: Shelf, links: string[]): Promise<number[][]> {
  const rows = await db.query<{ seqs: string[] }>(
    shelf.tenant,
    `select array(select seq from memory.memories where shelf = $1 and id = link.id) || array(
       select seq from memory.memories where shelf = $1 and name = link.name order by untrusted, seq desc limit ${NAMESAKES}
     ) as seqs
     from unnest($2::text[], $3::bigint[]) with ordinality as link(id, name, place) order by place`,
    [shelf.id, links.map((link) => (/^[\w-]+$/.test(link) ? link : '')), links.map((link) => nameHash(shelf, link))],
  );
  return rows.map(({ seqs }) => seqs.map(Number));
}

/** A page ends early once it is large. */
export async function listMemories(
  db: Database,
  shelf: Shelf,
  { thread, subject, from, to, history, newestFirst, cursor, limit = DEFAULT_PAGE }: MemoryListing,
): Promise<{ items: MemoryEnvelope[]; nextCursor: string | null }> {
  const [values, $] = parameters();
  const conditions = [
    `shelf = ${$(shelf.id)}`,
    cursor && `seq ${newestFirst ? '<' : '>'} ${$(cursor)}`,
    thread && `thread = ${$(shelf.hash('thread', thread))}`,
    subject && `subject = ${$(shelf.subjectHash(subject))}`,
    from && `at >= ${$(msOf(from))}`,
    to && `at < ${$(msOf(to))}`,
    !history && `superseded_at is null and (expires_at is null or expires_at > ${$(db.now())})`,
  ];
  const order = `order by seq ${newestFirst ? 'desc' : ''}`;
  const rows = await readInOrder<SealedRow & { more: boolean }>(
    db,
    shelf.tenant,
    `select ${SEALED_COLUMNS}, more from (
       select ${SEALED_COLUMNS}, lead(seq) over page is not null as more, sum(length(sealed)) over page as bytes
       from memory.memories where ${conditions.filter(Boolean).join(' and ')}
       window page as (${order} rows unbounded preceding) ${order} limit ${$(limit)}
     ) as page where bytes <= ${PAGE_BYTES} ${order}`,
    values,
  );
  const last = rows.at(-1);
  return { items: rows.map((row) => openEnvelope(shelf, row)), nextCursor: last?.more ? `${last.seq}` : null };
}
