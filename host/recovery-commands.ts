import type { Command } from 'commander';
import { type ConnectionOptions, connect, connectToTenant, DEFAULT_DATA, remote } from '../clients/cli/connection.ts';
import { report, table, when } from '../clients/cli/output.ts';

const DATA_HELP = 'the embedded database, unless DATABASE_URL is set';

export function addRecoveryCommands(program: Command): void {
  const keys = program.command('keys').description('see and rotate keys');
  remote(keys, 'status', 'show which master key each service is under').action(async (options: ConnectionOptions) => {
    report(options, await (await connect(options)).call('getMasterKeys'), ({ keyrings }) =>
      table(
        ['SERVICE', 'MASTER KEY', 'SINCE'],
        keyrings.map(({ service, masterKey, since }) => [service, masterKey, when(since)]),
      ),
    );
  });

  const rotate = keys.command('rotate').description('replace a key, with no downtime');
  remote(rotate, 'master', 'replace the master key in a file')
    .option('--file <file>', 'the key file, if it is not master.key in the data directory')
    .action(async (options) => (await import('./rotate-master-key.ts')).rotateMasterKey(options));
  remote(rotate, 'ledger', "replace a tenant's ledger key, and print the new verifier key").action(
    async (options: ConnectionOptions) => {
      report(options, await (await connectToTenant(options)).call('rotateLedgerKey'), ({ key }) => [key]);
    },
  );

  program
    .command('backup <file>')
    .description('write the whole database to a new file; "-" is standard output')
    .option('--data <dir>', DATA_HELP, DEFAULT_DATA)
    .action(async (file, options) => (await import('./backup.ts')).backUpTo(file, options));
  program
    .command('restore <file>')
    .description('fill an empty database from a backup, and suspend its tenants; "-" is standard input')
    .option('--data <dir>', DATA_HELP, DEFAULT_DATA)
    .option('--json', 'print JSON')
    .action(async (file, options) => (await import('./backup.ts')).restoreFrom(file, options));
}
