import { type Line, toned } from '../../cli/text/line.ts';
import { Pager } from '../parts/pager.ts';
import type { Screen } from '../screen.ts';

const KEYS = {
  Anywhere: [
    ['Tab, 1 2 3', 'change tab'],
    ['↑ ↓, k j', 'move a line'],
    ['b, Space', 'move a page; also PgUp, PgDn'],
    ['g, G', 'go to the start or the end'],
    ['Enter, Esc', 'open; go back'],
    ['Ctrl-R', 'read again'],
    ['q, Ctrl-C', 'quit, leaving runs at work'],
  ],
  Runs: [
    ['f', 'show only open runs, or all'],
    ['c', 'cancel'],
    ['o', "open the run's approval"],
    ['t', "talk to the run's agent"],
  ],
  'An approval': [
    ['a', 'approve, once read to the end'],
    ['r', 'reject'],
  ],
  'A chat, where letters type': [
    ['Enter', 'send: start, steer or carry on'],
    ['Ctrl-O', "open the run's approval"],
    ['Ctrl-X', 'cancel the run'],
    ['Ctrl-W, -U', 'delete a word, or to the start'],
  ],
};

export function helpScreen(): Screen {
  const pager = new Pager();
  const lines = Object.entries(KEYS).flatMap(([where, keys]): Line[] => [
    [toned('strong', where)],
    ...keys.map(([key = '', does = '']) => [toned('accent', `  ${key.padEnd(12)}`), does]),
  ]);
  return {
    title: () => 'Keys',
    hints: () => ['↑↓ scroll'],
    view: (size) => pager.view(lines, size),
    press: (key) => pager.press(key),
  };
}
