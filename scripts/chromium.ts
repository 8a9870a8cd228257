import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function onPath(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
}

/** The browser for the console's tests: the one that CHROMIUM names, or the system's. conda-forge has none, so failing those it is Debian's. */
export function chromiumPath(): string {
  const found = process.env.CHROMIUM ?? onPath();
  if (found) return found;
  const asRoot = process.getuid?.() === 0 ? [] : ['sudo', '--non-interactive'];
  try {
    for (const args of [['update'], ['install', '--yes', '--no-install-recommends', 'chromium']]) {
      execFileSync('env', [...asRoot, 'apt-get', '--quiet', ...args], { stdio: ['ignore', 2, 2] });
    }
  } catch (cause) {
    throw new Error('Chromium could not be installed with apt-get. Install it, or set CHROMIUM to its path.', {
      cause,
    });
  }
  return '/usr/bin/chromium';
}
