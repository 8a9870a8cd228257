import { Argument, type Command } from 'commander';
import type { StopTarget, StopView } from '#contracts/stops';
import { type ConnectionOptions, connectToTenant, inWhicheverTenant, remote } from './connection.ts';
import { pageLines, report, when } from './output.ts';

const KINDS: StopTarget['kind'][] = ['tenant', 'agent', 'workflow', 'account', 'tool'];

function targetText({ kind, name }: StopTarget): string {
  return name === undefined ? 'the whole tenant' : `the ${kind} ${name}`;
}

export function addStopCommands(program: Command): void {
  remote(program, 'stop', 'deny every call of an agent, an account, a tool or the whole tenant, at once')
    .addArgument(new Argument('<kind>', 'what to stop').choices(KINDS))
    .argument('[name]', 'which one; for tools, a pattern such as "shop.*" will do')
    .option('--reason <text>', 'for admins and auditors to read')
    .action(
      async (kind: StopTarget['kind'], name: string | undefined, options: ConnectionOptions & { reason?: string }) => {
        const client = await connectToTenant(options);
        report(options, await client.call('addStop', { body: { kind, name, reason: options.reason } }), (stop) => [
          `Stopped ${targetText(stop)}. Nothing more is admitted for it, and writes in flight will finish.`,
          ...(stop.warning ? [stop.warning] : []),
          `To lift it: sluice lift ${stop.id}`,
        ]);
      },
    );

  remote(program, 'stops', 'list the stops that stand').action(async (options: ConnectionOptions) => {
    report(
      options,
      await (await connectToTenant(options)).call('listStops'),
      pageLines<StopView>('stops', ['STOP', 'OF', 'SINCE', 'BY', 'REASON'], (stop) => [
        stop.id,
        targetText(stop),
        when(stop.addedAt),
        stop.addedBy ?? '',
        stop.reason ?? '',
      ]),
    );
  });

  remote(program, 'lift <stop>', 'lift a stop').action(async (id: string, options: ConnectionOptions) => {
    const answer = await inWhicheverTenant(options, (client) => client.call('liftStop', { params: { id } }));
    report(options, answer, () => [`Stop ${id} is lifted.`]);
  });
}
