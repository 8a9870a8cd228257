// The programs that the full suite and the benchmark need, installed under .tools.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#contracts/json';
import { packageFile } from '#infra/package-file';

mkdirSync(packageFile('.tools'), { recursive: true });
// What is installed records its own path, so a link to the folder must not count as another.
const TOOLS = realpathSync(packageFile('.tools'));
const CORE = ['conda', 'postgresql=18', 'pgvector', 'opa=1.17.0'] as const;
const DEPLOYMENT = ['conda-deployment', 'vault', 'caddy', 'docker-compose'] as const;
const LLAMA = ['conda-llama', 'llama.cpp=9222=cpu*'] as const;
/** Each program's folder, and the packages installed together there. */
const CONDA_SETS = {
  initdb: CORE,
  postgres: CORE,
  psql: CORE,
  opa: CORE,
  bwrap: ['conda-sandbox', 'bubblewrap'] as const,
  tmux: ['conda-terminal', 'tmux'] as const,
  vault: DEPLOYMENT,
  caddy: DEPLOYMENT,
  'docker-compose': DEPLOYMENT,
  'llama-quantize': LLAMA,
  'llama-server': LLAMA,
};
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
export function program(name: keyof typeof CONDA_SETS | 'nats-server'): string {
  if (name === 'nats-server') {
    install('go', ['install', NATS_MODULE], { GOBIN: join(TOOLS, 'go') });
    return join(TOOLS, 'go', name);
  }
  const [folder, ...packages] = CONDA_SETS[name];
  const prefix = join(TOOLS, folder);
  install('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', ...packages]);
  return join(prefix, 'bin', name);
}

/** The settings that give the memory service a small local model. Its library is no dependency of Sluice's. */
export function localModelSettings(): NodeJS.ProcessEnv {
  const prefix = join(TOOLS, 'transformers');
  install('npm', ['install', '--prefix', prefix, '--ignore-scripts', '@huggingface/transformers@4.3']);
  return {
    SLUICE_MEMORY_MODEL: 'Xenova/all-MiniLM-L6-v2',
    SLUICE_MEMORY_MODEL_CACHE: join(prefix, 'models'),
    NODE_PATH: join(prefix, 'node_modules'),
  };
}
