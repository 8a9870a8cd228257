// One search: words and meaning are ranked together, and the winners are read from the database.
import { limits } from '#contracts/limits';
import { type MemoryEnvelope, memoryLimits } from '#contracts/memory-envelope';
import type { Parts } from '../parts.ts';
import { readPlaces, resolveLinks } from '../shelf/read.ts';
import type { Shelf } from '../shelf/shelves.ts';
import type { Embedding } from '../vectors/store.ts';
import type { Catalogue, Entry } from './catalogue.ts';
import { type Question, questionOf, type Search } from './question.ts';
import { rank } from './rank.ts';

const DEFAULT_LIMIT = 10;
/** Past this the rest are left out, so that the result is never too large to deliver. */
const MOST_TEXT_BYTES = limits.resultBytes / 2;
const NEAREST = 100;
/** How many vectors are compared exactly, of those whose sketches are nearest. */
const SHORTLIST = 400;
/** A linked memory's score, as a share of the score of the one that links to it. */
const LINK_SHARE = 0.5;

export interface Recollection {
  memory: MemoryEnvelope;
  score: number;
  linkedFrom?: string;
}

/** Embedders differ in scale, so each similarity is placed between the best and the last that made the cut. */
async function closenessOf(
  { vectors, log }: Parts,
  shelf: Shelf,
  catalogue: Catalogue,
  search: Search,
  { admits, embedding }: { admits: Question['admits']; embedding: Embedding },
): Promise<Map<Entry, number>> {
  const isComparable = (entry?: Entry): entry is Entry => entry?.space === embedding.space && admits(entry);
  const shortlist = (): number[] =>
    catalogue.sketches
      .nearest(embedding.vector, SHORTLIST, (slot) => isComparable(catalogue.entries[slot]))
      .map((slot) => (catalogue.entries[slot] as Entry).seq);
  const { thread, subject, from, to, asOf, exclude } = search;
  const narrowed = [thread, subject, from, to, asOf, exclude?.[0]].some(Boolean);

  const hits = await vectors.nearest(shelf, { ...embedding, limit: NEAREST, shortlist, narrowed }).catch((err) => {
    log.warn({ err, tenant: shelf.tenant }, 'a search goes on without the vector store');
    return [];
  });
  const [top, floor] = [hits[0]?.similarity ?? 0, hits[NEAREST - 1]?.similarity ?? 0];
  const closeness = new Map<Entry, number>();
  for (const { seq, similarity } of hits) {
    const entry = catalogue.at(seq);
    if (isComparable(entry) && similarity > 0)
      closeness.set(entry, top > floor ? (similarity - floor) / (top - floor) : 1);
  }
  return closeness;
}

/** One step along each link, to a memory that the search's labels and moment admit, wherever else it lies. */
async function follow(
  { db }: Parts,
  shelf: Shelf,
  catalogue: Catalogue,
  { query, asOf, exclude, limit = DEFAULT_LIMIT }: Search,
  found: Recollection[],
): Promise<Recollection[]> {
  const links = found
    .flatMap((from) => from.memory.links.map((link) => ({ from, link })))
    .slice(0, memoryLimits.results);
  if (links.length === 0) return [];
  const { admits } = questionOf(shelf, { query, asOf, exclude }, db.now());
  const isAdmitted = (entry?: Entry): boolean => entry !== undefined && admits(entry);
  const meant = await resolveLinks(
    db,
    shelf,
    links.map(({ link }) => link),
  );
  const targets = meant.map((seqs) => seqs.find((seq) => isAdmitted(catalogue.at(seq))) ?? 0);
  const memories = await readPlaces(db, shelf, targets);

  const seen = new Set(found.map(({ memory }) => memory.id));
  const linked = links.flatMap(({ from }, at) => {
    const memory = memories.get(targets[at] as number);
    if (!memory || seen.has(memory.id)) return [];
    seen.add(memory.id);
    return { memory, score: from.score * LINK_SHARE, linkedFrom: from.memory.id };
  });
  return linked.slice(0, limit);
}

export async function recall(
  parts: Parts,
  shelf: Shelf,
  catalogue: Catalogue,
  search: Search,
  embedding?: Embedding,
): Promise<Recollection[]> {
  const question = questionOf(shelf, search, parts.db.now());
  const closeness = embedding && (await closenessOf(parts, shelf, catalogue, search, { ...question, embedding }));
  const ranked = rank(catalogue, question, closeness ?? new Map(), search.limit ?? DEFAULT_LIMIT);
  const memories = await readPlaces(
    parts.db,
    shelf,
    ranked.map(([, { seq }]) => seq),
  );
  const found = ranked.flatMap(([score, { seq }]) => {
    const memory = memories.get(seq);
    return memory ? { memory, score } : [];
  });
  const linked = search.follow ? await follow(parts, shelf, catalogue, search, found) : [];
  let room = MOST_TEXT_BYTES;
  return [...found, ...linked].filter(({ memory }) => {
    room -= Buffer.byteLength(JSON.stringify(memory.text));
    return room > 0;
  });
}
