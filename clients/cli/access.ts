import { type Command, Option } from 'commander';
import { type TenantRole, tenantRoles } from '#contracts/shapes';
import { type ConnectionOptions, connectToTenant, remote } from './connection.ts';
import { report } from './output.ts';

export function addAccessCommands(program: Command): void {
  remote(program, 'token', 'print an access token')
    .addOption(new Option('--role <roles...>', 'what it may do').choices(tenantRoles).makeOptionMandatory())
    .requiredOption('--subject <subject>', 'who it is for')
    .option('--expires-in <duration>', 'such as 30m or 90d (default: 12h)')
    .action(async (options: ConnectionOptions & { role: TenantRole[]; subject: string; expiresIn?: string }) => {
      const { role: roles, subject, expiresIn } = options;
      report(
        options,
        await (await connectToTenant(options)).call('issueToken', { body: { roles, subject, expiresIn } }),
        ({ token }) => [token],
      );
    });

  remote(program, 'revoke', "revoke one token, or all of a subject's and their agents'")
    .option('--id <id>', "the token's id")
    .option('--subject <subject>', 'whose tokens')
    .action(async (options: ConnectionOptions & { id?: string; subject?: string }) => {
      report(
        options,
        await (await connectToTenant(options)).call('revokeTokens', {
          body: { id: options.id, subject: options.subject },
        }),
        () => ['Revoked.'],
      );
    });
}
