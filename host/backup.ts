// `sluice backup` and `sluice restore`. They go straight to the database, as its owner, and need no key.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, open, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { backUp } from '#infra/database/backup';
import type { Server } from '#infra/database/database';
import { connectPostgres } from '#infra/database/postgres';
import { restore } from '#infra/database/restore';
import { withSecretFiles } from '#infra/deploy/secret-settings';
import { createLogger } from '#infra/log';
import { report, table } from '../clients/cli/output.ts';
import { withProgress } from '../clients/cli/progress.ts';
import { haltTenants } from '../services/gateway/restore.ts';

interface Options {
  data: string;
  json?: boolean;
}

function databaseUrl(): string | undefined {
  return withSecretFiles(process.env).DATABASE_URL;
}

async function openDirectory(data: string): Promise<Server> {
  const { openEmbedded } = await import('#infra/database/embedded');
  await mkdir(data, { recursive: true, mode: 0o700 });
  return openEmbedded(data, createLogger());
}

async function withDatabase<Result>(data: string, work: (server: Server) => Promise<Result>): Promise<Result> {
  const url = databaseUrl();
  const server = await (url ? connectPostgres(url, createLogger()) : openDirectory(data));
  return work(server).finally(() => server.close());
}

/** The file appears only once it is whole and durable, and never in place of another. */
async function save(file: string, texts: AsyncIterable<string>): Promise<void> {
  const draft = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    await writeFile(draft, texts, { mode: 0o600, flush: true });
    await link(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  const directory = await open(dirname(file));
  await directory.sync().finally(() => directory.close());
}

export async function backUpTo(file: string, { data }: Options): Promise<void> {
  if (file !== '-' && existsSync(file)) throw new Error(`${file} exists. A backup never replaces a file.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)} to write ${file} in.`);
  if (!databaseUrl() && !existsSync(join(data, 'database'))) {
    throw new Error(`There is no database in ${data}. Name its directory with --data, or set DATABASE_URL.`);
  }
  const write = (texts: AsyncIterable<string>) => (file === '-' ? pipeline(texts, process.stdout) : save(file, texts));
  await withProgress('Backing up', ({ counting }) => withDatabase(data, (server) => write(counting(backUp(server)))), {
    prints: file === '-',
  });
  console.error('Backed up. The master key is not in the backup, which is of no use without it: keep it elsewhere.');
}

export async function restoreFrom(file: string, options: Options): Promise<void> {
  const opened = file === '-' ? undefined : await open(file);
  const bytes = (await opened?.stat())?.size;
  const fill = (server: Server, chunks: AsyncIterable<Buffer>) =>
    restore(server, chunks, async (query, { takenAt, masterKeys }) => ({
      takenAt,
      masterKeys,
      tenants: await haltTenants(query, takenAt, server.now()),
    }));
  const outcome = await withProgress(
    'Restoring',
    ({ counting }) =>
      withDatabase(options.data, (server) => fill(server, counting(opened?.createReadStream() ?? process.stdin))),
    { bytes },
  );
  report(options, outcome, ({ takenAt, masterKeys, tenants }) => [
    `Restored to ${takenAt}. Whatever happened after that is forgotten, and every earlier token is void.`,
    `Start Sluice with its master keys of that time: ${masterKeys.join(', ')}.`,
    'Each tenant is suspended until "sluice resume TENANT".',
    '',
    ...table(
      ['TENANT', 'RUNS CANCELLED', 'EFFECTS NOW UNKNOWN', 'SUSPENDED BEFORE'],
      tenants.map((each) => [
        each.tenant,
        `${each.cancelledRuns}`,
        `${each.unknownEffects}`,
        each.wasSuspended ? 'yes' : 'no',
      ]),
    ),
  ]);
}
