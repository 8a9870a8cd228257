#!/usr/bin/env node
// The `sluice` command. What only some commands need is loaded only by them.
import { Command, InvalidArgumentError } from 'commander';
import { visibleText } from '#contracts/visible-text';
import { addAdminCommands } from '../clients/cli/admin.ts';
import { addApprovalCommands } from '../clients/cli/approvals.ts';
import { addAuditCommands } from '../clients/cli/audit.ts';
import { DEFAULT_DATA } from '../clients/cli/connection.ts';
import { addRunCommands } from '../clients/cli/runs.ts';
import packageJson from '../package.json' with { type: 'json' };

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

const program = new Command('sluice').description(packageJson.description).version(packageJson.version);

program
  .command('up')
  .description('run every service in this process')
  .option('--data <dir>', 'where the database and keys are kept', DEFAULT_DATA)
  .option('--port <port>', 'the port to listen on, at 127.0.0.1', port, 7420)
  .option('--config <file>', 'a tenant file to apply at start')
  .option('--example', 'set up the tenant "example", and show an agent at work in it')
  .action(async (options) => (await import('./up.ts')).up(options));

addAdminCommands(program);
addRunCommands(program);
addApprovalCommands(program);

const audit = program.command('audit').description('export and verify the ledger');
addAuditCommands(audit);
audit
  .command('verify <file>')
  .description('check an export offline; "-" reads standard input')
  .requiredOption('--key <key>', 'the verifier key, or a file that holds it')
  .option('--since <older>', 'also check that this extends an older export or checkpoint')
  .option('--json', 'print JSON')
  .action(async (file, options) => (await import('./verify.ts')).verify(file, options));

await program.parseAsync().catch((error: Error) => {
  for (const line of error.message.split('\n')) console.error(`sluice: ${visibleText(line)}`);
  process.exitCode = 1;
});
