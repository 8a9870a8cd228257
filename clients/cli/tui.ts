import type { Command } from 'commander';
import { type ConnectionOptions, withServerOptions } from './connection.ts';

export function addTuiCommand(program: Command): void {
  withServerOptions(program.command('tui').description('watch runs, approve, chat and cancel, full screen')).action(
    async (options: ConnectionOptions) => {
      if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
        throw new Error('"sluice tui" needs a terminal. In a script, use "sluice runs", "approvals" and "run".');
      }
      // Ink and React read these as they load. Under CI, Ink would draw nothing until the end.
      Object.assign(process.env, { NODE_ENV: 'production', CI: 'false', CONTINUOUS_INTEGRATION: 'false' });
      await (await import('../tui/index.tsx')).runTui(options);
    },
  );
}
