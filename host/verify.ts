import { createReadStream, existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { report } from '../clients/cli/output.ts';
import { readCheckpointNote, type Verification, verifyEvidence } from '../services/evidence/verify/index.ts';

function linesOf(result: Verification): string[] {
  if (!result.sound) return [`Not sound${result.line ? ` at line ${result.line}` : ''}: ${result.fault}`];
  const { tenant, events, size, counts, shown, notShown } = result;
  return [
    `Sound: ${events} of the ${size} events in the ledger of ${tenant}.`,
    `Runs: ${counts.runs}. Calls admitted: ${counts.admitted}, denied: ${counts.denied}, parked: ${counts.parked}. Approvals granted: ${counts.granted}.`,
    `Signed by: ${result.key}`,
    '',
    'Shown:',
    ...shown.map((sentence) => `  ${sentence}`),
    'Not shown:',
    ...notShown.map((sentence) => `  ${sentence}`),
  ];
}

/** `sluice audit verify`. It talks to nothing. */
export async function verify(file: string, options: { key: string; since?: string; json?: boolean }): Promise<void> {
  const key = existsSync(options.key) ? await readFile(options.key, 'utf8') : options.key;
  const since = options.since === undefined ? undefined : await readCheckpointNote(createReadStream(options.since));
  const result = await verifyEvidence(
    file === '-' ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 }),
    { key, since },
  );
  report(options, result, linesOf);
  if (!result.sound) process.exitCode = 1;
}
