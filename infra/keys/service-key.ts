import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Service } from '#contracts/bus';
import { type Database, PLATFORM } from '../database/database.ts';
import type { Logger } from '../log.ts';
import { createKeyFile, fileCustodian } from './key-file.ts';
import { type Custodian, Keyring } from './keyring.ts';
import type { MasterKey } from './master-key.ts';

export const KEY_FILE = 'master.key';
const HAVE_KEYRINGS: Service[] = ['gateway', 'evidence', 'executor', 'identity', 'memory'];
/** How often a service looks for a new master key. Each look at Vault is a line in its audit log. */
const LOOK_EVERY_MS = { file: 500, vault: 15_000 };

export interface KeySource {
  service: Service;
  db: Database;
  env: NodeJS.ProcessEnv;
  /** Where `master.key` is, or is made, when `env` names no other. */
  dataDirectory?: string;
  log: Logger;
}

/** A file is made only in the data directory, when nothing else is named, beside a database that has no keys yet. */
async function keyFileOf({ db, env, dataDirectory }: KeySource): Promise<string | undefined> {
  if (env.SLUICE_MASTER_KEY_FILE) return env.SLUICE_MASTER_KEY_FILE;
  if (!dataDirectory) return undefined;
  const path = join(dataDirectory, KEY_FILE);
  if (existsSync(path) || env.SLUICE_VAULT_TRANSIT) return path;
  const [needed] = await db.query<{ master_key: string }>(PLATFORM, 'select master_key from sluice.master_keys');
  if (!needed) await createKeyFile(path);
  // Another service may have made both the file and its keyring since the first look.
  else if (!existsSync(path)) {
    const remedy = needed.master_key.startsWith('vault:') ? 'Set SLUICE_VAULT_TRANSIT' : 'Put that key back';
    throw new Error(`${path} is missing, and this database needs the master key ${needed.master_key}. ${remedy}.`);
  }
  return path;
}

/** The timer holds nothing open, and ends with the process. */
function keepFollowing(keyring: Keyring, pauseMs: number, log: Logger, failing = false): void {
  setTimeout(async () => {
    const failed = await keyring.follow().then(
      () => false,
      (err: unknown) => {
        if (!failing) log.warn({ err }, 'the master key cannot be checked; the service carries on with its keyring');
        return true;
      },
    );
    keepFollowing(keyring, pauseMs, log, failed);
  }, pauseMs).unref();
}

/** Refuses a master key that does not open the service's keyring. Afterwards the keyring follows that key's rotations. */
export async function openMasterKey(source: KeySource): Promise<MasterKey> {
  const { service, db, env, log } = source;
  if (!HAVE_KEYRINGS.includes(service)) {
    const refuse = (): Promise<never> => Promise.reject(new Error(`The ${service} service has no keys.`));
    return { wrap: refuse, unwrap: refuse };
  }

  const mount = env.SLUICE_VAULT_TRANSIT;
  const chosen = env.SLUICE_MASTER_KEY_SOURCE || (mount ? 'vault' : 'file');
  if (chosen !== 'file' && chosen !== 'vault') throw new Error('SLUICE_MASTER_KEY_SOURCE must be file or vault.');
  const path = await keyFileOf(source);
  const available: Record<typeof chosen, Custodian | undefined> = {
    file: path ? fileCustodian(path, service) : undefined,
    vault: mount ? (await import('./vault.ts')).vaultCustodian(mount, service, env) : undefined,
  };
  const wrapper = available[chosen];
  if (!wrapper) {
    throw new Error(
      `Name the master key with ${chosen === 'file' ? 'SLUICE_MASTER_KEY_FILE' : 'SLUICE_VAULT_TRANSIT'}.`,
    );
  }

  const other = available[chosen === 'file' ? 'vault' : 'file'];
  const keyring = new Keyring(service, db, other ? [wrapper, other] : [wrapper], log);
  await keyring.follow();
  keepFollowing(keyring, LOOK_EVERY_MS[chosen], log);
  return keyring;
}
