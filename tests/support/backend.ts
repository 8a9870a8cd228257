import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { inject } from 'vitest';
import { createLogger } from '#infra/log';
import type { PlatformOptions } from '#infra/platform';

const { scratch, template } = inject('backend');
const servers = inject('embedded') ? undefined : inject('backend').servers;

export const onRealServers = servers !== undefined;

/** An empty folder that is removed when the suite ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(scratch, 'folder-'));
}

/** A data directory and a database that nothing else uses, on whichever back end is under test. */
export async function freshBackend(): Promise<PlatformOptions> {
  const dataDirectory = scratchFolder();
  const log = createLogger(process.env.SLUICE_LOG ?? 'error');
  if (!servers) {
    cpSync(template, dataDirectory, { recursive: true });
    return { dataDirectory, env: {}, log };
  }
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(servers.DATABASE_URL);
  await client.connect();
  await client.query(`create database ${name}`);
  await client.end();
  return { dataDirectory, env: { ...servers, DATABASE_URL: new URL(name, servers.DATABASE_URL).href }, log };
}
