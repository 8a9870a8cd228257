// Giving memories their vectors. The work left is whatever rows are in another space, so it survives any crash, and a
// change of embedder needs no step of its own.
import type { IndexWork } from '#contracts/memory';
import { memoryLimits } from '#contracts/memory-envelope';
import { rowSource } from '#infra/database/arrays';
import { parameters } from '#infra/database/database';
import type { Parts } from '../parts.ts';
import { readInOrder } from '../shelf/in-order.ts';
import { readPlaces } from '../shelf/read.ts';
import type { Shelf } from '../shelf/shelves.ts';
import { revise } from '../shelf/write.ts';
import { sketchOf } from './sketches.ts';
import { type Point, unit } from './store.ts';

type Needs = Pick<Parts, 'db' | 'shelves' | 'vectors'>;

/** Four ranges of one index, so that finding no work costs next to nothing. */
const WAITING = ['not private', 'private and $2']
  .flatMap((labels) => ['<', '>'].map((side) => `${labels} and space ${side} $1`))
  .map(
    (range) => `(select shelf, seq, subject, untrusted, private from memory.memories
      where space >= 0 and ${range} order by space limit ${memoryLimits.embeddedAtOnce})`,
  )
  .join(' union all ');

/** The start of a text is all that an embedder would read. */
export function textToEmbed(text: string): string {
  return text.slice(0, memoryLimits.embeddedCharacters).toWellFormed();
}

export async function nextWork(
  needs: Needs,
  tenant: string,
  space: number,
  withPrivate: boolean,
): Promise<{ shelf: Shelf; work: IndexWork } | undefined> {
  const { db, shelves } = needs;
  const rows = await readInOrder(db, tenant, `${WAITING} limit ${memoryLimits.embeddedAtOnce}`, [space, withPrivate]);
  const [first] = rows;
  const shelf = first && (await shelves.byId(tenant, first.shelf));
  if (!shelf) return undefined;
  const alike = rows.filter((row) =>
    ['shelf', 'subject', 'untrusted', 'private'].every((key) => row[key] === first[key]),
  );
  const memories = [
    ...(
      await readPlaces(
        db,
        shelf,
        alike.map(({ seq }) => seq),
      )
    ).values(),
  ];
  // They were all removed in between.
  if (!memories[0]) return nextWork(needs, tenant, space, withPrivate);
  const items = memories.map(({ id, text }) => ({ id, text: textToEmbed(text) }));
  const labels = { tainted: first.untrusted, private: first.private };
  return { shelf, work: { owner: shelf.owner, subject: memories[0].subject, labels, items } };
}

/** The store has a vector before its row says so. What was removed meanwhile is taken out again. */
export async function storeVectors(
  { db, vectors }: Needs,
  shelf: Shelf,
  space: number,
  items: { id: string; vector: number[] }[],
): Promise<void> {
  const byId = new Map(items.map(({ id, vector }) => [id, vector]));
  const rows = await db.query<{ id: string; seq: number }>(
    shelf.tenant,
    `select id, (select seq from memory.memories where shelf = $1 and id = item.id) from unnest($2::text[]) as item(id)`,
    [shelf.id, [...byId.keys()]],
  );
  const points: Point[] = rows.flatMap(({ id, seq }) => (seq ? { seq, vector: unit(byId.get(id) ?? []) } : []));
  if (points.length === 0) return;
  await vectors.put(shelf, space, points);

  const sketches = points.map(({ seq, vector }) => [`${seq}`, sketchOf(vector)]);
  const marked = await db.transaction(shelf.tenant, async (query) => {
    const state = await revise(query, shelf.id);
    const [values, $] = parameters();
    return query<{ seq: number }>(
      `update memory.memories set space = ${$(space)}, sketch = row.signs, changed = ${$(state?.revision)}
       from ${rowSource('place, signs bytea', sketches, $)}
       where shelf = ${$(shelf.id)} and seq = any(${$(points.map(({ seq }) => seq))}) and seq = place::bigint returning seq`,
      values,
    );
  });
  const gone = points.map(({ seq }) => seq).filter((seq) => !marked.some((row) => row.seq === seq));
  if (gone.length > 0) await vectors.remove(shelf.id, gone);
}
