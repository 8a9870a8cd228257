// Adding memories to a shelf.
import { setImmediate as breathe } from 'node:timers/promises';
import { type MemoryEnvelope, memoryLimits } from '#contracts/memory-envelope';
import { Problem } from '#contracts/problems';
import { type Cell, rowSource } from '#infra/database/arrays';
import { type Database, parameters, type Query } from '#infra/database/database';
import { packTerms, TERM_BYTES, termOf } from '../search/postings.ts';
import { speakerOf, traitsOf } from '../text/traits.ts';
import { termsOf, wordsOf } from '../text/words.ts';
import { msOf, nameHash, sealEnvelope } from './envelope.ts';
import type { Shelf } from './shelves.ts';

/** A large import lets other work in this often. */
const BUSY_MS = 5;

const COLUMNS = {
  id: 'text',
  at: 'bigint',
  recorded_at: 'bigint',
  expires_at: 'bigint',
  superseded_at: 'bigint',
  untrusted: 'boolean',
  private: 'boolean',
  confidence: 'real',
  thread: 'bigint',
  name: 'bigint',
  subject: 'bigint',
  speaker: 'bigint',
  traits: 'smallint',
  terms: 'bytea',
  sealed: 'bytea',
};
const NAMES = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];

type Row = Record<keyof typeof COLUMNS, string | number | boolean | Buffer | undefined> & { terms: Buffer };

/** `hashed` keeps each word's terms from one memory to the next. */
function rowOf(shelf: Shelf, memory: MemoryEnvelope, hashed: Map<string, number[]>): Row {
  const { id, text, name, thread, subject, expiresAt, supersededAt } = memory;
  const terms = wordsOf(name ? `${name} ${text}` : text).flatMap((word) => {
    if (!hashed.has(word))
      hashed.set(
        word,
        termsOf(word).map((term) => termOf(shelf, term)),
      );
    return hashed.get(word) as number[];
  });
  const speaker = speakerOf(text);
  return {
    id,
    at: msOf(memory.at),
    recorded_at: msOf(memory.recordedAt),
    expires_at: expiresAt && msOf(expiresAt),
    superseded_at: supersededAt && msOf(supersededAt),
    untrusted: memory.origin === 'untrusted',
    private: memory.private,
    confidence: memory.confidence.toFixed(4),
    thread: thread && shelf.hash('thread', thread),
    name: name && nameHash(shelf, name),
    subject: subject && shelf.subjectHash(subject),
    speaker: speaker && shelf.hash('speaker', speaker),
    traits: traitsOf(text),
    terms: packTerms(terms),
    sealed: sealEnvelope(shelf, memory),
  };
}

async function rowsOf(shelf: Shelf, memories: MemoryEnvelope[]): Promise<Row[]> {
  const hashed = new Map<string, number[]>();
  const rows: Row[] = [];
  let since = performance.now();
  for (const memory of memories) {
    rows.push(rowOf(shelf, memory, hashed));
    if (performance.now() - since < BUSY_MS) continue;
    await breathe();
    since = performance.now();
  }
  return rows;
}

function insertion(shelf: Shelf, lastSeq: number, rows: Row[]): [string, unknown[]] {
  const [values, $] = parameters();
  const cellOf = (value: Row[keyof Row]): Cell => (value === undefined || Buffer.isBuffer(value) ? value : `${value}`);
  const source = rowSource(
    ['seq', ...NAMES.map((name) => (COLUMNS[name] === 'bytea' ? `${name} bytea` : name))].join(', '),
    rows.map((row, at) => [`${lastSeq + at + 1}`, ...NAMES.map((name) => cellOf(row[name]))]),
    $,
  );
  const text = `insert into memory.memories (shelf, seq, ${NAMES})
    select ${$(shelf.id)}, seq::bigint, ${NAMES.map((name) => `${name}::${COLUMNS[name]}`)} from ${source}
    on conflict (id, shelf) do nothing returning id, length(terms) as bytes`;
  return [text, values];
}

/** Takes the shelf's lock for the rest of the transaction, and gives the revision that its changes will have. */
export async function revise(query: Query, shelf: string): Promise<{ revision: number; lastSeq: number } | undefined> {
  const text =
    'update memory.shelves set revision = revision + 1 where id = $1 returning revision, last_seq as "lastSeq"';
  return (await query<{ revision: number; lastSeq: number }>(text, [shelf]))[0];
}

/** What is untrusted may dispute what is trusted, and then both stand. It never takes its place. */
const SUPERSEDE = `
  update memory.memories as old set superseded_at = claim.at, changed = $2
  from unnest($3::text[], $4::bigint[], $5::boolean[]) as claim(id, at, untrusted)
  where old.shelf = $1 and old.id = any($3) and old.id = claim.id
    and old.superseded_at is null and (old.untrusted or not claim.untrusted)`;

/** All or none. An id that the shelf has is passed over. Gives how many were new. */
export async function addMemories(db: Database, shelf: Shelf, memories: MemoryEnvelope[]): Promise<number> {
  const rows = await rowsOf(shelf, memories);
  return db.transaction(shelf.tenant, async (query) => {
    const state = await revise(query, shelf.id);
    if (!state) throw new Problem('conflict', "This owner's memory has just been erased.");
    const added = await query<{ id: string; bytes: number }>(...insertion(shelf, state.lastSeq, rows));
    const [room] = await query(
      `update memory.shelves set last_seq = last_seq + $2, size = size + $3, term_bytes = term_bytes + $4 where id = $1
       returning size <= ${memoryLimits.perOwner} and term_bytes <= ${memoryLimits.termsPerOwner * TERM_BYTES} as enough`,
      [shelf.id, rows.length, added.length, added.reduce((sum, { bytes }) => sum + bytes, 0)],
    );
    if (!room?.enough) {
      const { perOwner, termsPerOwner } = memoryLimits;
      throw new Problem('too_large', `One owner may keep ${perOwner} memories, with ${termsPerOwner} terms in all.`);
    }

    const fresh = new Set(added.map(({ id }) => id));
    const claims = memories.filter(({ id, supersedes }) => fresh.has(id) && supersedes && supersedes !== id);
    if (claims.length > 0) {
      await query(SUPERSEDE, [
        shelf.id,
        state.revision,
        claims.map(({ supersedes }) => supersedes),
        claims.map(({ recordedAt }) => msOf(recordedAt)),
        claims.map(({ origin }) => origin === 'untrusted'),
      ]);
    }
    return added.length;
  });
}

/** A history has one end, so only what is still believed can be superseded. */
export function requireCurrent(memory: MemoryEnvelope | undefined): void {
  if (!memory) throw new Problem('not_found', 'There is no such memory to supersede.');
  if (memory.supersededAt) throw new Problem('conflict', 'That memory has been superseded already.');
}
