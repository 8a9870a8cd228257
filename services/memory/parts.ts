import type { Database } from '#infra/database/database';
import type { Logger } from '#infra/log';
import type { Catalogues } from './search/catalogues.ts';
import type { Remover } from './shelf/remover.ts';
import type { Shelves } from './shelf/shelves.ts';
import type { LocalEmbedder } from './vectors/local-embedder.ts';
import type { VectorStore } from './vectors/store.ts';

/** What the service's handlers work with. */
export interface Parts {
  db: Database;
  log: Logger;
  shelves: Shelves;
  catalogues: Catalogues;
  vectors: VectorStore;
  remover: Remover;
  /** If the operator has turned it on. */
  local?: LocalEmbedder;
}
