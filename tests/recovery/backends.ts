import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freshBackend, onRealServers, scratchFolder } from '../support/backend.ts';
import { cli } from '../support/process.ts';

export const emptyDirectory = () => ({ dataDirectory: scratchFolder(), env: {} });

/** One that has never been migrated, on the back end under test. */
export const emptyBackend = async () => (onRealServers ? freshBackend() : emptyDirectory());

export const on = ({ dataDirectory, env }, args, input = '') => cli([...args, '--data', dataDirectory], { env, input });

export async function backUp(backend) {
  const file = join(scratchFolder(), 'backup.jsonl');
  const { code, stderr } = await on(backend, ['backup', file]);
  expect(code, stderr).toBe(0);
  return file;
}

export async function restore(backend, file) {
  const { code, stdout, stderr } = await on(backend, ['restore', file, '--json']);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

export function copyKey(from, to) {
  copyFileSync(join(from.dataDirectory, 'master.key'), join(to.dataDirectory, 'master.key'));
}

export const refusal = (words) => expect.objectContaining({ code: 1, stderr: expect.stringContaining(words) });
