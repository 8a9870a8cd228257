// One whole screenful: the tabs, a screen's view, what is being said or asked, and the keys.
import { type Line, type Span, spansOf, toned } from '../cli/text/line.ts';
import { clipped, widthOf, wrapped } from '../cli/text/width.ts';
import type { Link } from './link.ts';
import type { Field } from './parts/field.ts';
import type { Question, Screen, Size } from './screen.ts';

const LEAST: Size = { width: 40, height: 13 };
/** The tabs, two rules and the keys. */
const FIXED_ROWS = 4;
const LEAST_VIEW_ROWS = 2;

interface Parts {
  link: Link;
  tabs: { label: string; isOpen: boolean }[];
  screen: Screen;
  isNested: boolean;
  notice: Line[];
  asking?: Question & { field: Field };
}

export function isTooSmall({ width, height }: Size): boolean {
  return width < LEAST.width || height < LEAST.height;
}

/** What is on the right stays whole. */
function spread(left: Line, right: Line, width: number, filler = ' '): Span[] {
  const kept = clipped(left, width - widthOf(right));
  return [
    ...kept,
    toned('quiet', filler.repeat(Math.max(width - widthOf(kept) - widthOf(right), 0))),
    ...spansOf(right),
  ];
}

function tabRow({ tabs, link }: Parts, width: number): Line {
  const labels = tabs.map(({ label, isOpen }) => (isOpen ? toned('strong', `[${label}]`) : ` ${label} `));
  const status = toned(link.status === 'live' ? 'good' : 'waiting', ` ${link.status}`);
  const full = [toned('quiet', `${link.title} ·`), status];
  return spread(labels, widthOf([...labels, ' ', ...full]) <= width ? full : [status], width);
}

/** Those that do not fit are left to the help, whose own key always shows. */
function hintRow({ screen, isNested, asking }: Parts, width: number): Line {
  if (asking) return [toned('quiet', 'Enter answer · Esc leave it')];
  const help = screen.dock ? '^G help' : '? help';
  const hints = [...screen.hints(), isNested ? 'Esc back' : 'Tab next tab', screen.dock ? '^C quit' : 'q quit'];
  while (widthOf([...hints, help].join(' · ')) > width) hints.pop();
  return [toned('quiet', [...hints, help].join(' · '))];
}

function dockRows({ link, screen, notice, asking }: Parts, { width, height }: Size): Line[] {
  const isLost = link.status === 'reconnecting';
  const lost = isLost ? [[toned('waiting', `What is shown may be old. ${link.trouble?.message ?? ''}`)]] : [];
  const said = (asking ? [[toned('strong', asking.text)]] : [...notice, ...lost]).flatMap((line) =>
    wrapped(line, width),
  );
  const typed = (asking ? asking.field.rows(width) : screen.dock?.(width)) ?? [];
  const room = height - FIXED_ROWS - LEAST_VIEW_ROWS - typed.length;
  if (said.length <= room) return [...said, ...typed];
  return [...said.slice(0, room - 1), [toned('quiet', `… and ${said.length - room + 1} more lines`)], ...typed];
}

export function frameOf(parts: Parts, size: Size): Line[] {
  const { width } = size;
  if (isTooSmall(size)) return wrapped(`Sluice needs ${LEAST.width}×${LEAST.height + 1}. Ctrl-C quits.`, width);
  const dock = dockRows(parts, size);
  const height = size.height - FIXED_ROWS - dock.length;
  const { rows, position } = parts.screen.view({ width, height });
  return [
    tabRow(parts, width),
    spread([toned('quiet', '─ '), ...spansOf(parts.screen.title()), ' '], '', width, '─'),
    ...Array.from({ length: height }, (_, row) => rows[row] ?? ''),
    spread('', position ? ` ${position} ` : '', width, '─'),
    ...dock,
    hintRow(parts, width),
  ].map((line) => clipped(line, width));
}
