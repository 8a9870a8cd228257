// What `sluice login` leaves behind: one file for each server, which only its owner can read.
import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_WAIT_MS = 60_000;

export interface SavedLogin {
  accessToken: string;
  refreshToken: string;
}

function folder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'sluice', 'logins');
}

function fileOf(url: string): string {
  return join(folder(), `${encodeURIComponent(new URL(url).origin)}.json`);
}

export async function readLogin(url: string): Promise<SavedLogin | undefined> {
  try {
    return JSON.parse(await readFile(fileOf(url), 'utf8'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** One process at a time: two that used the same refresh token would look like a theft, and end the sign-in. */
export async function changeLogin<Changed extends SavedLogin | undefined>(
  url: string,
  change: (saved: SavedLogin | undefined) => Promise<Changed>,
): Promise<Changed> {
  const { tryLock } = await import('fs-native-extensions');
  const file = fileOf(url);
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  const lock = await open(`${file}.lock`, 'a', 0o600);
  try {
    for (const deadline = Date.now() + LOCK_WAIT_MS; !tryLock(lock.fd); await sleep(25)) {
      if (Date.now() > deadline) throw new Error(`Another sluice command is holding ${file}.`);
    }
    const changed = await change(await readLogin(url));
    if (changed) {
      await writeFile(`${file}.new`, JSON.stringify(changed), { mode: 0o600, flush: true });
      await rename(`${file}.new`, file);
    } else await rm(file, { force: true });
    return changed;
  } finally {
    await lock.close();
  }
}
