import { join } from 'node:path';
import type { Service } from '#contracts/bus';
import type { Database } from '../database/database.ts';
import type { Logger } from '../log.ts';
import { deriveKey, loadRootKey, localMasterKey, type MasterKey } from './master-key.ts';

export interface KeySource {
  service: Service;
  db: Database;
  env: NodeJS.ProcessEnv;
  /** Where `master.key` is, or is made, when `env` names no other. */
  dataDirectory?: string;
  log: Logger;
}

export async function openMasterKey({ service, env, dataDirectory }: KeySource): Promise<MasterKey> {
  const path = env.SLUICE_MASTER_KEY_FILE ?? (dataDirectory && join(dataDirectory, 'master.key'));
  if (!path) throw new Error('Name the master key with SLUICE_MASTER_KEY_FILE.');
  return localMasterKey(deriveKey(await loadRootKey(path), service));
}
