// Commands about who may come in: tokens and signing in here, and people, clients and keys in files of their own.
import type { Command } from 'commander';
import { addClientCommands } from './clients.ts';
import { type ConnectionOptions, connectToTenant, remote } from './connection.ts';
import { report } from './output.ts';
import { addPeopleCommands } from './people.ts';
import { type StandingOptions, standingOf, withStanding } from './standing.ts';
import { addTokenKeyCommands } from './token-keys.ts';

export function addAccessCommands(program: Command): void {
  program
    .command('login')
    .description('sign in with a browser, so that commands with --url act as you')
    .requiredOption('--url <url>', 'the server')
    .option('--tenant <tenant>', 'your tenant, to save typing it in the browser')
    .action(async ({ url, tenant }: { url: string; tenant?: string }) =>
      (await import('./login.ts')).login(url, tenant),
    );

  program
    .command('logout')
    .description('end a saved login')
    .requiredOption('--url <url>', 'the server')
    .action(async ({ url }: { url: string }) => (await import('./login.ts')).logout(url));

  withStanding(remote(program, 'token', 'print an access token'))
    .requiredOption('--subject <subject>', 'who it is for')
    .option('--expires-in <duration>', 'such as 30m or 90d (default: 12h)')
    .action(async (options: ConnectionOptions & StandingOptions & { subject: string; expiresIn?: string }) => {
      const body = { subject: options.subject, expiresIn: options.expiresIn, ...standingOf(options) };
      report(options, await (await connectToTenant(options)).call('issueToken', { body }), ({ token }) => [token]);
    });

  remote(program, 'revoke', "revoke one token or sign-in, or all of a subject's and their agents'")
    .option('--id <id>', "the token's or the sign-in's id")
    .option('--subject <subject>', 'whose tokens and sign-ins')
    .action(async (options: ConnectionOptions & { id?: string; subject?: string }) => {
      const body = { id: options.id, subject: options.subject };
      report(options, await (await connectToTenant(options)).call('revokeTokens', { body }), () => ['Revoked.']);
    });

  addPeopleCommands(program);
  addClientCommands(program);
  addTokenKeyCommands(program);
}
