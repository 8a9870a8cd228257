// `sluice keys rotate master`. It only edits key files: each service sees the new key and moves its own keyring.
import { randomBytes } from 'node:crypto';
import { open, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';
import { idOf, readKeyFile, writeKeyFile } from '#infra/keys/key-file';
import { KEY_FILE } from '#infra/keys/service-key';
import { type ConnectionOptions, connect } from '../clients/cli/connection.ts';
import { report } from '../clients/cli/output.ts';
import type { Client } from '../clients/sdk/client.ts';

const WAIT_MS = 60_000;
const POLL_MS = 100;

async function waitUntilUnder(client: Client, id: string, services: string[]): Promise<void> {
  for (const deadline = Date.now() + WAIT_MS; ; await sleep(POLL_MS)) {
    const { keyrings } = await client.call('getMasterKeys');
    const late = keyrings.filter(({ service, masterKey }) => services.includes(service) && masterKey !== id);
    if (late.length === 0) return;
    if (Date.now() < deadline) continue;
    throw new Error(
      `The new key has not been taken up by ${late.map(({ service }) => service).join(', ')}. ` +
        'The file holds both keys, so nothing is lost. ' +
        'See that the service is running and reads this file, and run this again.',
    );
  }
}

/** At every step the file holds each key that a keyring is under, so this can be stopped anywhere and run again. */
async function rotate(client: Client, file: string): Promise<{ key: string; services: string[]; retired: string }> {
  const old = await readKeyFile(file);
  const { keyrings } = await client.call('getMasterKeys');
  const services = keyrings.filter(({ masterKey }) => old.map(idOf).includes(masterKey)).map(({ service }) => service);
  if (services.length === 0) {
    throw new Error(`No keyring is under a key in ${file}. "sluice keys status" shows which keys they are under.`);
  }

  const key = randomBytes(32);
  await writeKeyFile(file, [key, ...old]);
  await waitUntilUnder(client, idOf(key), services);
  const retired = `${file}.retired-${idOf(old[0]).replace('file:', '')}`;
  await writeKeyFile(retired, old);
  await writeKeyFile(file, [key]);
  return { key: idOf(key), services, retired };
}

export async function rotateMasterKey(options: ConnectionOptions & { file?: string }): Promise<void> {
  const client = await connect(options);
  const named = options.file ?? (process.env.SLUICE_MASTER_KEY_FILE || join(options.data, KEY_FILE));
  const file = await realpath(named).catch(() => {
    throw new Error(`There is no key file ${named}. Name one with --file. A key in Vault is rotated there.`);
  });
  const lock = await open(`${file}.lock`, 'a+', 0o600);
  try {
    if (!tryLock(lock.fd)) throw new Error(`Another rotation of ${file} is under way.`);
    report(options, await rotate(client, file), ({ key, services, retired }) => [
      `The master key of ${services.join(', ')} is now ${key}. Keep a copy of ${file}.`,
      `The old key is in ${retired}. Only earlier backups need it: move it away, or destroy it.`,
    ]);
  } finally {
    await lock.close();
  }
}
