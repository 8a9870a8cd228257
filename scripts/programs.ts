// The programs that the full suite and the benchmark need, installed under .tools.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#contracts/json';
import { packageFile } from '#infra/package-file';

const TOOLS = packageFile('.tools');
const CONDA_PACKAGES = ['postgresql=18', 'pgvector', 'opa=1.17.0'];
const NATS_MODULE = 'github.com/nats-io/nats-server/v2@v2.15.3';

export function install(installer: string, args: string[], env: NodeJS.ProcessEnv = {}): void {
  const receipt = join(TOOLS, `installed-${sha256(args.join(' ')).slice(0, 12)}`);
  if (existsSync(receipt)) return;
  console.error(`Installing with ${installer} ${args.join(' ')}`);
  try {
    execFileSync(installer, args, { stdio: ['ignore', 2, 2], env: { ...process.env, ...env } });
  } catch (cause) {
    throw new Error(`The install failed. It needs ${installer} on the PATH.`, { cause });
  }
  writeFileSync(receipt, '');
}

/** The path of a program, installing it first if need be. */
export function program(name: 'initdb' | 'postgres' | 'opa' | 'nats-server'): string {
  if (name === 'nats-server') {
    install('go', ['install', NATS_MODULE], { GOBIN: join(TOOLS, 'go') });
    return join(TOOLS, 'go', name);
  }
  install('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    join(TOOLS, 'conda'),
    '--channel',
    'conda-forge',
    ...CONDA_PACKAGES,
  ]);
  return join(TOOLS, 'conda', 'bin', name);
}
