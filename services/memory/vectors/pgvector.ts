import pgvector from 'pgvector';
import { textArray } from '#infra/database/arrays';
import type { Database } from '#infra/database/database';
import type { Hit, VectorStore } from './store.ts';

/** A half-precision vector keeps no more digits than this. */
function literal(vector: number[]): string {
  return pgvector.toSql(vector.map((value) => Math.round(value * 1e5) / 1e5));
}

/** Vectors beside their memories, under the same row-level security. */
export function pgvectorStore(db: Database): VectorStore {
  return {
    name: 'pgvector',

    async put({ tenant, id }, space, points) {
      await db.query(
        tenant,
        `insert into memory.vectors (shelf, seq, space, embedding)
         select shelf, seq, $2, vector::halfvec
         from unnest($3::bigint[], $4::text[]) as point(place, vector),
           lateral (select shelf, seq from memory.memories where shelf = $1 and seq = place for key share) as memory
         on conflict (shelf, seq) do update set space = excluded.space, embedding = excluded.embedding`,
        [id, space, points.map(({ seq }) => seq), textArray(points.map(({ vector }) => literal(vector)))],
      );
    },

    nearest({ tenant, id }, { space, vector, limit, shortlist }) {
      // The subquery has the probe parsed once, and not for each row.
      return db.query<Hit>(
        tenant,
        `select seq, -(embedding <#> (select $4::text::halfvec)) as similarity from memory.vectors
         where shelf = $1 and seq = any($2) and space = $3 and vector_dims(embedding) = $5
         order by similarity desc limit $6`,
        [id, shortlist(), space, literal(vector), vector.length, limit],
      );
    },

    // They went with their rows.
    remove: () => Promise.resolve(),
  };
}
