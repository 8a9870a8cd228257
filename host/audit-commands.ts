import type { Command } from 'commander';
import { addAuditCommands } from '../clients/cli/audit.ts';
import { remote } from '../clients/cli/connection.ts';

/** The two that are added here run the evidence service's verifier, which no client may import. */
export function addAuditGroup(program: Command): void {
  const audit = program.command('audit').description('export, verify and watch the ledger');
  addAuditCommands(audit);

  audit
    .command('verify <file>')
    .description('check an export offline, and say what happened; "-" reads standard input')
    .requiredOption('--key <key>', 'the verifier key, or a file that holds it')
    .option('--since <older>', 'also check that this bundle extends an older export or checkpoint')
    .option('--against <bundle>', 'also check that this excerpt is complete, against a bundle exported after it')
    .option('--json', 'print JSON')
    .action(async (file, options) => (await import('./verify.ts')).verify(file, options));

  remote(audit, 'watch <file>', 'keep checkpoints in a file, and fail if history is rewritten or rolled back')
    .option('--key <key>', "the verifier key to start from, or a file that holds it; by default, the server's word")
    .option('--once', 'look once and exit, for cron')
    .option('--every <duration>', 'how often to look', '1m')
    .option('--max-silence <duration>', 'fail if the server has proved nothing for this long')
    .action(async (file, options) => (await import('./watch.ts')).watch(file, options));
}
