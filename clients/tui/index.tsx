// `sluice tui`. The desk holds all state and makes each frame; Ink reads the keys and draws.
import { Box, render, Text, useInput } from 'ink';
import { type ReactNode, useState, useSyncExternalStore } from 'react';
import type { ConnectionOptions } from '../cli/connection.ts';
import { painted } from '../cli/text/line.ts';
import { Desk } from './desk.ts';
import { keyReader } from './keys.ts';
import { Link } from './link.ts';

/** The other screen, and pastes marked as such. */
const ENTER = '\x1b[?1049h\x1b[H\x1b[?2004h';
const LEAVE = '\x1b[?2004l\x1b[?1049l\x1b[?25h';
const CLEAR = '\x1b[2J\x1b[H';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function App({ desk }: { desk: Desk }): ReactNode {
  const frame = useSyncExternalStore(desk.subscribe, () => desk.frame);
  const [keysOf] = useState(keyReader);
  useInput((input, modifiers) => {
    for (const key of keysOf(input, modifiers)) desk.press(key);
  });
  return (
    <Box flexDirection="column">
      {frame.map((line, row) => (
        <Text key={row} wrap="truncate">
          {painted(line, process.stdout) || ' '}
        </Text>
      ))}
    </Box>
  );
}

/** When a window shrinks below its last frame, Ink erases the person's scrollback too. So it is not told the height. */
function withoutHeight(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  return new Proxy(stdout, {
    get(target, name) {
      const value = name === 'rows' ? Infinity : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}

export async function runTui(options: ConnectionOptions): Promise<void> {
  const { stdout } = process;
  const link = await Link.open(options);
  // Ink ends each frame with a line break, which takes the last row.
  const size = () => ({ width: stdout.columns || 80, height: (stdout.rows || 24) - 1 });
  const desk = new Desk(link, size, () => ink.unmount());
  const redraw = (): void => {
    stdout.write(CLEAR);
    desk.draw();
  };

  stdout.write(ENTER);
  stdout.on('resize', redraw);
  const ink = render(<App desk={desk} />, {
    stdout: withoutHeight(stdout),
    exitOnCtrlC: false,
    patchConsole: false,
  });
  const restore = (): void => {
    ink.unmount();
    stdout.off('resize', redraw).write(LEAVE);
  };
  process.once('exit', restore);
  for (const signal of SIGNALS) process.once(signal, desk.quit);
  try {
    await ink.waitUntilExit();
  } finally {
    process.off('exit', restore);
    desk.close();
    restore();
  }
  // Only a refused token ends the feed by itself.
  if (link.refusal) throw link.refusal;
}
