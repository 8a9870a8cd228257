// The built command on a real terminal: a tmux server of the test's own, which also says what is on the screen.
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { packageFile } from '#infra/package-file';
import { program } from '../../scripts/programs.ts';
import { scratchFolder } from '../support/backend.ts';
import { exec } from '../support/process.ts';

const TMUX = program('tmux');

/** Runs `script` in sh, where `sluice` is the command. The screen stays once it has ended. */
export async function openTerminal(script, { env, columns = 80, rows = 24 } = {}) {
  const socket = join(scratchFolder(), 'tmux');
  async function tmux(args, input) {
    const options = { env: { LANG: 'C.UTF-8', ...env }, input };
    const { code, stdout, stderr } = await exec(TMUX, ['-u', '-f', '/dev/null', '-S', socket, ...args], options);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const sluice = `sluice() { '${process.execPath}' '${packageFile('dist/cli.js')}' "$@"; }`;
  const size = (x, y) => ['-x', `${x}`, '-y', `${y}`];
  await tmux(['new-session', '-d', ...size(columns, rows), 'sh', '-c', `${sluice}; ${script}; echo "exit $?"; cat`]);
  onTestFinished(() => tmux(['kill-server']));

  const screen = (...flags) => tmux(['capture-pane', '-p', ...flags]);
  return {
    screen,
    /** As tmux names them. Any other text is typed. */
    press: (...keys) => tmux(['send-keys', ...keys]),
    resize: (x, y) => tmux(['resize-window', ...size(x, y)]),
    flag: async (name) => (await tmux(['display', '-p', `#{${name}}`])).trim(),
    async paste(text) {
      await tmux(['load-buffer', '-'], text);
      await tmux(['paste-buffer', '-p']);
    },
    /** Waits until the screen has this, and gives the screen. */
    async shows(pattern) {
      let seen;
      const look = async () => {
        seen = await screen();
        return seen;
      };
      await expect.poll(look, { interval: 50 }).toMatch(pattern);
      return seen;
    },
  };
}
