import type { Command } from 'commander';
import type { Check } from '#contracts/runtime';
import { type ConnectionOptions, remote } from '../clients/cli/connection.ts';
import { type Line, report } from '../clients/cli/output.ts';
import { stateSpan } from '../clients/cli/text/line.ts';

function linesOf({ checks }: { checks: Check[] }): Line[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return checks.flatMap(({ name, state, found, fix }) => {
    const lead = `${' '.repeat(7 - state.length)}  ${name.padEnd(width)}  `;
    const verdict = [stateSpan(state === 'fault' ? 'FAULT' : state), lead, found];
    return [verdict, ...(fix ? [' '.repeat(state.length + lead.length) + fix] : [])];
  });
}

export function addDoctorCommand(program: Command): void {
  remote(program, 'doctor', 'check that Sluice can work here, and say what to install or change').action(
    async (options: ConnectionOptions) => {
      const checks = await (await import('./checks.ts')).runChecks(options);
      const ok = checks.every(({ state }) => state !== 'fault');
      report(options, { ok, checks }, linesOf);
      if (!ok) process.exitCode = 1;
    },
  );
}
