// PGlite never syncs, whatever its settings say. This makes it, by way of its internals: the version is pinned, and
// a test counts the syncs.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { vector } from '@electric-sql/pglite-pgvector';

interface EmscriptenNodeFs {
  realPath(node: unknown): string;
  stream_ops: { fsync?: (stream: { nfd?: number; node: unknown }) => number };
}

function syncPath(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

class SyncingFs extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    const addSync = (module: unknown): void => {
      const { NODEFS } = module as { NODEFS: EmscriptenNodeFs };
      NODEFS.stream_ops.fsync = ({ nfd, node }) => {
        // Directories have no open descriptor.
        if (nfd === undefined) syncPath(NODEFS.realPath(node));
        else fs.fsyncSync(nfd);
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addSync] } };
  }
}

function start(directory: string): Promise<PGlite> {
  const defaults = PGlite.defaultStartParams.filter((parameter) => parameter !== '-F');
  const settings = ['fsync=on', 'wal_sync_method=fsync', 'max_wal_size=128MB'].flatMap((setting) => ['-c', setting]);
  return PGlite.create({
    fs: new SyncingFs(directory),
    extensions: { vector },
    startParams: [...defaults, ...settings],
  });
}

/** A new database is made aside and moved into place, so that a crash leaves either a whole one or none. */
async function create(directory: string): Promise<void> {
  const draft = `${directory}.draft`;
  fs.rmSync(draft, { recursive: true, force: true });
  await (await start(draft)).close();
  for (const entry of ['.', ...fs.readdirSync(draft, { recursive: true, encoding: 'utf8' })]) {
    syncPath(join(draft, entry));
  }
  fs.renameSync(draft, directory);
  syncPath(dirname(directory));
}

export async function openDurablePglite(directory: string): Promise<PGlite> {
  if (!fs.existsSync(directory)) await create(directory);
  return start(directory);
}
