// A mesh's secrets: one folder for each party, holding only what that party needs.
import { randomBytes, randomUUID } from 'node:crypto';
import { link, mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createUser, fromSeed } from '@nats-io/nkeys';
import { type Service, services } from '#contracts/bus';
import { natsAuthorization } from '../bus/nats.ts';
import { type Login, scramVerifier } from './logins.ts';

/** Each has a master key and a database login. The others have only their identity on the bus. */
const STATEFUL: Service[] = ['gateway', 'executor', 'evidence', 'identity', 'memory'];

/** Puts a whole file in place, durably, or leaves things as they were. */
async function place(path: string, text: string, move: typeof rename): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
  await move(draft, path).finally(() => rm(draft, { force: true }));
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}

/** The secret at `path`, which is `fresh` only if there was none. Processes that race all get the same one. */
async function keep(path: string, fresh: string): Promise<string> {
  await place(path, fresh, link).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return (await readFile(path, 'utf8')).trim();
}

function newPassword(): string {
  return randomBytes(32).toString('base64url');
}

function urlOf(database: URL, username: string, password: string): string {
  return Object.assign(new URL(database), { username, password }).href;
}

/**
 * Makes whichever secrets are missing, and never replaces one. What follows from them is written afresh, so that it
 * keeps up with the permission table and with `database`: the owner's URL, without a password.
 */
export async function provision(directory: string, database: URL): Promise<void> {
  const secret = (path: string, fresh: string): Promise<string> => keep(join(directory, path), fresh);
  const derived = (path: string, text: string): Promise<void> => place(join(directory, path), text, rename);

  const nkeys = new Map<Service, string>();
  for (const service of services) {
    const seed = await secret(`${service}/nats.nk`, Buffer.from(createUser().getSeed()).toString());
    nkeys.set(service, fromSeed(Buffer.from(seed)).getPublicKey());
  }
  const authorization = natsAuthorization((service) => ({ nkey: nkeys.get(service) }));
  // A replica that hangs keeps getting its share of the calls until it has missed these pings.
  await derived('nats/nats.conf', JSON.stringify({ ping_interval: '2s', ping_max: 3, authorization }, null, 2));

  for (const service of STATEFUL) await secret(`${service}/master.key`, randomBytes(32).toString('base64'));

  const logins: Login[] = [];
  for (const service of STATEFUL) {
    const name = `${database.pathname.slice(1)}_${service}_login`;
    const password = await secret(`${service}/database-password`, newPassword());
    await derived(`${service}/database-url`, urlOf(database, name, password));
    logins.push({ service, name, verifier: scramVerifier(password) });
  }
  await derived('owner/logins.json', JSON.stringify(logins, null, 2));
  const ownerPassword = await secret('postgres/password', newPassword());
  await derived('owner/database-url', urlOf(database, database.username, ownerPassword));

  const qdrantKey = await secret('memory/qdrant-key', newPassword());
  await derived('qdrant/config.yaml', JSON.stringify({ service: { api_key: qdrantKey } }));
}
