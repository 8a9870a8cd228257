import type { Simulation } from '#contracts/covenant-tools';
import type { TenantFile } from '#contracts/tenant-file';
import type { ConnectionOptions } from '../connection.ts';
import { type Line, report, table } from '../output.ts';
import { withProgress } from '../progress.ts';
import { withCandidate } from './candidate.ts';

const SHOWN_CHANGES = 20;

function linesOf({ replayed, changed, skipped, stoppedAt, kinds, changes, warnings }: Simulation): Line[] {
  const lines: Line[] = [`${changed} of ${replayed} calls would go otherwise.`];
  if (skipped > 0) lines.push(`${skipped} more could not be replayed: their arguments were not kept, or are erased.`);
  if (stoppedAt) lines.push(`There is more history than one simulation takes. Carry on with --from ${stoppedAt}`);
  lines.push(...warnings.map((warning) => `warning: ${warning}`));
  if (changed === 0) return lines;

  const rows = kinds.map(({ count, tool, was, becomes, rule = '' }) => [`${count}`, tool, was, becomes, rule]);
  lines.push('', ...table(['CALLS', 'TOOL', 'WAS', 'WOULD BE', 'RULE'], rows), '');
  for (const { seq, time, runId, tool, was, becomes, reason } of changes.slice(0, SHOWN_CHANGES)) {
    lines.push(`${time}  event ${seq}  ${runId}  ${tool}: ${was} → ${becomes}`, `    ${reason}`);
  }
  if (changed > SHOWN_CHANGES) lines.push(`… and ${changed - SHOWN_CHANGES} more. --json lists ${changes.length}.`);
  return lines;
}

export async function simulate(
  path: string,
  options: ConnectionOptions & { from?: string; to?: string },
): Promise<void> {
  const { from, to } = options;
  const simulation = await withCandidate(path, options, (client, file) =>
    withProgress('Replaying the ledger', () =>
      client.call('simulateCovenant', { body: { file: file as TenantFile, from, to } }),
    ),
  );
  report(options, simulation, linesOf);
}
