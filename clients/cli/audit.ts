import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { type ConnectionOptions, connectToTenant, remote } from './connection.ts';
import { report } from './output.ts';

type ExportOptions = ConnectionOptions & {
  run?: string;
  subject?: string;
  from?: string;
  to?: string;
  disclose?: boolean;
};

export function addAuditCommands(audit: Command): void {
  remote(audit, 'key', "print the ledger's verifier key").action(async (options: ConnectionOptions) => {
    report(options, await (await connectToTenant(options)).call('getCheckpoint'), ({ key }) => [key]);
  });

  remote(audit, 'export', 'write the ledger, or part of it with proofs, to standard output')
    .option('--run <run>', "only this run's events")
    .option('--subject <subject>', 'only the calls about this person')
    .option('--from <time>', 'only from this date or time')
    .option('--to <time>', 'only before this date or time')
    .option('--disclose', 'add payloads, salts and the covenant then in force')
    .action(async (options: ExportOptions) => {
      const { run: runId, subject, from, to, disclose } = options;
      const { body } = await (await connectToTenant(options)).send('exportEvidence', {
        query: { runId, subject, from, to, disclose },
      });
      await pipeline(body as AsyncIterable<Uint8Array>, process.stdout);
    });
}
