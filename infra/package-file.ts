import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('sluice/package.json'));

/** The path of a file that ships with Sluice, whether it runs from source or from the build. */
export function packageFile(path: string): string {
  return join(root, path);
}
