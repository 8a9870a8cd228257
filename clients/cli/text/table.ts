// Tables that fit a terminal. Text is shortened, but never an id, a hash or a figure: those are there to be copied.
import { type Line, plain, type Span, stateSpan, toned } from './line.ts';
import { clipped, widthOf } from './width.ts';

const GAP = 2;
const FOLD_INDENT = 4;
const LEAST_TEXT = 20;
/** One long cell does not make every row of its column this wide. */
const MOST_PADDING = 100;
const KEPT_WHOLE = /^[\w.:/+=-]{0,64}$/;

export type Cell = string | Span;

interface Column {
  cells: Line[];
  width: number;
  least: number;
}

function columnOf(heading: string, cells: Cell[]): Column {
  const lines = cells.map((cell): Line => [heading === 'STATE' && typeof cell === 'string' ? stateSpan(cell) : cell]);
  const widest = (some: Line[]): number => some.reduce((most, line) => Math.max(most, widthOf(line)), heading.length);
  const width = widest(lines);
  const least = Math.max(widest(lines.filter((line) => KEPT_WHOLE.test(plain(line)))), Math.min(width, LEAST_TEXT));
  return { cells: [[toned('strong', heading)], ...lines], width, least };
}

function spanned(columns: Column[], size: 'width' | 'least'): number {
  return columns.reduce((sum, column) => sum + column[size] + GAP, -GAP);
}

/** Columns that cannot fit beside the others go on a further line of each row. Then the widest give way. */
function fold(columns: Column[], room: number): Column[][] {
  const folds: Column[][] = [[]];
  const roomOf = (index: number): number => room - (index > 0 ? FOLD_INDENT : 0);
  for (const column of columns) {
    const last = folds.at(-1) as Column[];
    if (last.length === 0 || spanned([...last, column], 'least') <= roomOf(folds.length - 1)) last.push(column);
    else folds.push([column]);
    column.width = Math.max(Math.min(column.width, room), column.least);
  }
  for (const [index, beside] of folds.entries()) {
    while (spanned(beside, 'width') > roomOf(index)) {
      const [widest] = beside.filter(({ width, least }) => width > least).sort((a, b) => b.width - a.width);
      if (!widest) break;
      widest.width--;
    }
  }
  return folds;
}

function lineOf(beside: Column[], row: number, indent: number): Line {
  const parts = beside.map(({ cells, width }) => ({ width, cell: clipped(cells[row] as Line, width) }));
  const shown = parts.slice(0, parts.findLastIndex(({ cell }) => plain(cell) !== '') + 1);
  return shown.flatMap(({ cell }, index) => {
    const before = shown[index - 1];
    const padding = before ? Math.max(Math.min(before.width, MOST_PADDING) - widthOf(before.cell), 0) + GAP : indent;
    return [' '.repeat(padding), ...cell];
  });
}

/** With endless `room`, as in a pipe, each row is one line and nothing is shortened. */
export function table(headings: string[], rows: Cell[][], room: number = process.stdout.columns || Infinity): Line[] {
  const columns = headings.map((heading, index) =>
    columnOf(
      heading,
      rows.map((row) => row[index] ?? ''),
    ),
  );
  const whole = columns.map(({ width }) => width);
  const folds = fold(columns, room);
  const lines = [headings, ...rows].flatMap((_, row) =>
    folds.map((beside, index) => lineOf(beside, row, index > 0 ? FOLD_INDENT : 0)).filter((line) => line.length > 0),
  );
  const shortened = headings.filter((_, index) => columns[index]?.width !== whole[index]);
  if (shortened.length === 0) return lines;
  return [...lines, [toned('quiet', `Shortened (…): ${shortened.join(', ')}. A pipe or --json gets it whole.`)]];
}
