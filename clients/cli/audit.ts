import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Handover } from '#contracts/ledger';
import type { Client } from '../sdk/client.ts';
import { type ConnectionOptions, connectToTenant, remote } from './connection.ts';
import { report } from './output.ts';

type ExportOptions = ConnectionOptions & {
  run?: string;
  subject?: string;
  from?: string;
  to?: string;
  disclose?: boolean;
};

async function everyKey(client: Client): Promise<string[]> {
  // Read first, so that a rotation meanwhile is among the events.
  const { key: current } = await client.call('getCheckpoint');
  const keys = new Set<string>();
  let cursor: string | undefined;
  do {
    const page = await client.call('listEvents', { query: { type: 'ledger.key_rotated', cursor } });
    for (const { previousKey, key } of page.items as Handover[]) keys.add(previousKey).add(key);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return [...keys.add(current)];
}

export function addAuditCommands(audit: Command): void {
  remote(audit, 'key', "print the ledger's verifier key")
    .option('--all', 'print every key that it has had, oldest first')
    .action(async (options: ConnectionOptions & { all?: boolean }) => {
      const client = await connectToTenant(options);
      if (options.all) report(options, await everyKey(client), (keys) => keys);
      else report(options, await client.call('getCheckpoint'), ({ key }) => [key]);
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
