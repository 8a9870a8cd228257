import type { Command } from 'commander';
import type { AgentView } from '#contracts/operations/agents';
import { type ConnectionOptions, connectToTenant, inWhicheverTenant, remote } from './connection.ts';
import { pageLines, report } from './output.ts';

export function addAgentCommands(program: Command): void {
  const agents = program.command('agents').description("list the tenant's agents and workflows, or keep a specialist");

  remote(agents, 'list', 'list the agents and workflows', { isDefault: true }).action(
    async (options: ConnectionOptions) =>
      report(
        options,
        await (await connectToTenant(options)).call('listAgents'),
        pageLines<AgentView>(
          'agents or workflows',
          ['NAME', 'KIND', 'DESCRIPTION'],
          ({ name, kind, mode, description }) => [name, mode ? `${kind} (${mode})` : kind, description ?? ''],
        ),
      ),
  );

  remote(agents, 'promote <run> <name>', "add that run's specialist to the tenant's agents")
    .option('--dry-run', 'only show its definition, which a model wrote')
    .action(async (runId: string, name: string, options: ConnectionOptions & { dryRun?: boolean }) => {
      const { stringify } = await import('yaml');
      const body = { runId, name, dryRun: options.dryRun };
      report(
        options,
        await inWhicheverTenant(options, (client) => client.call('promoteSpecialist', { body })),
        ({ agent, version }) => [
          ...(options.dryRun
            ? ['# Nothing has changed. Without --dry-run, this is added to the tenant file:']
            : [
                `# ${name} is now an agent, in version ${version} of the tenant's file on the server.`,
                '# Add this to your own copy of that file, or your next "sluice apply" will remove it:',
              ]),
          ...stringify({ agents: { [name]: agent } })
            .trimEnd()
            .split('\n'),
        ],
      );
    });
}
