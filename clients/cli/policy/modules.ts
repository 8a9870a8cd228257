import { execFile } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { MODULE_PACKAGE, type ModuleView } from '#contracts/modules';
import type { TemplateStatus } from '#contracts/views';
import { type ConnectionOptions, connect } from '../connection.ts';
import { pageLines, report } from '../output.ts';

async function wasmIn(bundle: string): Promise<Buffer> {
  for await (const entry of createReadStream(bundle).pipe(createGunzip()).pipe(extract())) {
    const content = await buffer(entry);
    if (entry.header.name.endsWith('policy.wasm')) return content;
  }
  throw new Error('opa made no policy.wasm.');
}

async function compile(files: string[]): Promise<Buffer> {
  const scratch = await mkdtemp(join(tmpdir(), 'sluice-module-'));
  const bundle = join(scratch, 'bundle.tar.gz');
  const args = ['build', '--target', 'wasm', '--entrypoint', MODULE_PACKAGE, '--output', bundle, '--', ...files];
  try {
    await promisify(execFile)('opa', args).catch(({ code, stdout, stderr }) => {
      if (code !== 'ENOENT') throw new Error(`${stdout}${stderr}`.trim());
      throw new Error('Compiling Rego needs opa on the PATH. Install it, or give a compiled .wasm file.');
    });
    return await wasmIn(bundle);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

function reportSpread(options: ConnectionOptions, done: string, spread: Pick<TemplateStatus, 'tenants'>): void {
  const failed = spread.tenants.filter(({ failure }) => failure);
  report(options, spread, ({ tenants }) => [
    `${done} Tenants that took the change: ${tenants.length - failed.length}.`,
    ...failed.map(({ tenant, failure }) => `  ${tenant} has not: ${failure}`),
  ]);
  if (failed.length > 0) process.exitCode = 1;
}

export async function add(name: string, files: string[], options: ConnectionOptions): Promise<void> {
  const [first = ''] = files;
  const wasm = files.length === 1 && first.endsWith('.wasm') ? await readFile(first) : await compile(files);
  const body = { wasm: wasm.toString('base64'), tenant: options.tenant };
  const answer = await (await connect(options)).call('putModule', { params: { name }, body });
  reportSpread(options, `The module ${name} holds for ${options.tenant ?? 'all tenants'}.`, answer);
}

export async function remove(name: string, options: ConnectionOptions): Promise<void> {
  const answer = await (await connect(options)).call('deleteModule', { params: { name } });
  reportSpread(options, `The module ${name} is removed.`, answer);
}

export async function list(options: ConnectionOptions): Promise<void> {
  report(
    options,
    await (await connect(options)).call('listModules'),
    pageLines<ModuleView>('modules', ['MODULE', 'FOR', 'DIGEST'], ({ name, tenant, digest }) => [
      name,
      tenant ?? 'all tenants',
      digest.slice(0, 16),
    ]),
  );
}
