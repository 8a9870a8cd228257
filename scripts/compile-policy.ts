// Compiles the Rego to policies/policy.wasm, which is committed so that running Sluice needs no opa.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packageFile } from '#infra/package-file';
import { program } from './programs.ts';

const ENTRYPOINTS = ['sluice/layers/decision', 'sluice/roles/scope'];

/** The same Rego gives the same bytes anywhere. The module records its sources' names, so they are given bare. */
export function compilePolicy(folder: string = packageFile('policies')): Buffer {
  const sources = readdirSync(folder).filter((name) => name.endsWith('.rego') && !name.endsWith('_test.rego'));
  const entrypoints = ENTRYPOINTS.flatMap((name) => ['--entrypoint', name]);
  const scratch = mkdtempSync(join(tmpdir(), 'sluice-policy-'));
  const bundle = join(scratch, 'bundle.tar.gz');
  try {
    execFileSync(program('opa'), ['build', '--target', 'wasm', ...entrypoints, '--output', bundle, ...sources.sort()], {
      cwd: folder,
      encoding: 'utf8',
    });
    return execFileSync('tar', ['-xzOPf', bundle, '/policy.wasm'], { maxBuffer: Number.POSITIVE_INFINITY });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(packageFile('policies/policy.wasm'), compilePolicy());
}
