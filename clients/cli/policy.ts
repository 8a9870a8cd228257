// `sluice policy`: trying a covenant without running anything, and the operator's modules.
import type { Command } from 'commander';
import { remote } from './connection.ts';

export function addPolicyCommands(program: Command): void {
  const policy = program.command('policy').description('test, explain and simulate a covenant');

  remote(policy, 'test <files...>', "run a tenant's own cases; exits 1 if any fails")
    .option('--file <file>', 'try this candidate, whatever the cases name')
    .action(async (files, options) => (await import('./policy/test.ts')).test(files, options));

  remote(policy, 'explain <tool> [args]', "show each control's verdict on a call, without running it; args is JSON")
    .option('--file <file>', 'under this candidate')
    .option('--run <run>', 'in this run, as it now stands')
    .option('--request <text>', 'in a new run, for which a person wrote this')
    .option('--owner <subject>', "that run's owner")
    .option('--context <json>', "that run's context")
    .option('--tainted', 'the run has read something untrusted')
    .option('--private', 'the run has read something private')
    .action(async (tool, args, options) => (await import('./policy/explain.ts')).explain(tool, args, options));

  remote(policy, 'simulate <file>', "replay the ledger's calls under a candidate, and list what would change")
    .option('--from <time>', 'by default, 30 days ago')
    .option('--to <time>', 'by default, now')
    .action(async (file, options) => (await import('./policy/simulate.ts')).simulate(file, options));

  const modules = policy.command('module').description("the operator's own Rego, as one more layer");
  const actions = (): Promise<typeof import('./policy/modules.ts')> => import('./policy/modules.ts');
  remote(
    modules,
    'add <name> <files...>',
    'add or replace one, for --tenant or for all; .rego needs opa, .wasm does not',
  ).action(async (name, files, options) => (await actions()).add(name, files, options));
  remote(modules, 'list', 'list them').action(async (options) => (await actions()).list(options));
  remote(modules, 'remove <name>', 'remove one').action(async (name, options) =>
    (await actions()).remove(name, options),
  );
}
