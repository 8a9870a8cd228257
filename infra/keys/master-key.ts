import { hkdfSync, randomBytes, randomUUID } from 'node:crypto';
import { link, open, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { seal, unseal } from './cipher.ts';

/** The top of a service's envelope. It only wraps other keys, so it can live in a key service. */
export interface MasterKey {
  wrap(key: Buffer, context: string): Promise<string>;
  unwrap(wrapped: string, context: string): Promise<Buffer>;
}

/** Reads the key file, first making it if there is none. Processes that race all end up with the same key. */
export async function loadRootKey(path: string): Promise<Buffer> {
  const draft = `${path}.${randomUUID()}`;
  await writeFile(draft, `${randomBytes(32).toString('base64')}\n`, { mode: 0o600, flush: true });
  try {
    await link(draft, path);
    const directory = await open(dirname(path));
    await directory.sync().finally(() => directory.close());
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    await rm(draft);
  }
  const key = Buffer.from(await readFile(path, 'utf8'), 'base64');
  if (key.length !== 32) throw new Error(`${path} is not a master key: it must hold 32 bytes in base64.`);
  return key;
}

export function deriveKey(root: Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', root, '', `sluice:v1:${purpose}`, 32));
}

export function localMasterKey(secret: Buffer): MasterKey {
  return {
    wrap: async (key, context) => seal(secret, key, context).toString('base64'),
    async unwrap(wrapped, context) {
      try {
        return unseal(secret, Buffer.from(wrapped, 'base64'), context);
      } catch {
        throw new Error('The master key is not the one that this database was made with. Restore its master.key.');
      }
    },
  };
}
