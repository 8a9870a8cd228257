// Writes the files that are made from the contracts. A test fails when they are stale.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageSchemas } from '#contracts/messages';
import { openApiDocument } from '#contracts/openapi';
import { packageFile } from '#infra/package-file';

export const SCHEMAS_FOLDER = 'contracts/schemas';

/** Their text, by path within that folder. */
export function generatedFiles(): Map<string, string> {
  const documents = [...messageSchemas(), ['openapi', openApiDocument()] as const];
  return new Map(documents.map(([name, document]) => [`${name}.json`, `${JSON.stringify(document, null, 2)}\n`]));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  rmSync(packageFile(SCHEMAS_FOLDER), { recursive: true, force: true });
  for (const [name, text] of generatedFiles()) {
    const path = packageFile(`${SCHEMAS_FOLDER}/${name}`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
