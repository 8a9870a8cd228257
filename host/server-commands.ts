import { type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_DATA } from '../clients/cli/connection.ts';

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function addServerCommands(program: Command): void {
  program
    .command('up')
    .description('run every service in this process')
    .option('--data <dir>', 'where the database and keys are kept', DEFAULT_DATA)
    .option('--port <port>', 'the port to listen on, at 127.0.0.1', port, 7420)
    .option('--config <file>', 'a tenant file to apply at start')
    .option('--example', 'set up the tenant "example", and show an agent at work in it')
    .action(async (options) => (await import('./up.ts')).up(options));
}
