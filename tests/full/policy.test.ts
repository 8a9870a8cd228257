import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sha256 } from '#contracts/json';
import { packageFile } from '#infra/package-file';
import { compilePolicy } from '../../scripts/compile-policy.ts';
import { program } from '../../scripts/programs.ts';
import { Engine } from '../../services/policy/engine.ts';
import { scratchFolder } from '../support/backend.ts';

const policies = packageFile('policies');

function copyOfPolicies() {
  const folder = scratchFolder();
  cpSync(policies, folder, { recursive: true });
  return folder;
}

test.each(['test', 'check --strict', 'fmt --fail --diff'])('opa %s passes', (command) => {
  const { status, stdout, stderr } = spawnSync(program('opa'), [...command.split(' '), policies], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
});

test('policy.wasm is what the Rego compiles to, in any folder', () => {
  const committed = sha256(readFileSync(join(policies, 'policy.wasm')));
  expect(sha256(compilePolicy(copyOfPolicies())), 'Run npx tsx scripts/compile-policy.ts').toBe(committed);
});

test('a rarely reached rule that needs a builtin the host lacks is refused at load', () => {
  const folder = copyOfPolicies();
  appendFileSync(join(folder, 'roles.rego'), '\ngranted(_) if {\n\tinput.action == "rare"\n\ttime.now_ns() > 0\n}\n');
  const wasm = compilePolicy(folder);
  expect(() => new Engine(wasm)).toThrow('time.now_ns');
});
