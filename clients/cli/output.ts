// Everything that the commands print. Text from runs and tools is anyone's, so it is never sent to a terminal raw.
import { visibleText } from '#contracts/visible-text';

const CELL_CHARACTERS = 100;

export function print(...lines: string[]): void {
  for (const line of lines) console.log(visibleText(line));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Prints the value as JSON if that was asked for, and otherwise the lines that describe it. */
export function report<Value>({ json }: { json?: boolean }, value: Value, describe: (value: Value) => string[]): void {
  if (json) printJson(value);
  else print(...describe(value));
}

export function table(headings: string[], rows: string[][]): string[] {
  const shorten = (cell: string): string =>
    cell.length > CELL_CHARACTERS ? `${cell.slice(0, CELL_CHARACTERS - 1)}…` : cell;
  const cells = [headings, ...rows].map((row) => row.map((cell) => shorten(visibleText(cell))));
  const widths = headings.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function pageLines<Item>(
  what: string,
  headings: string[],
  row: (item: Item) => string[],
): (page: { items: Item[]; nextCursor: string | null }) => string[] {
  return ({ items, nextCursor }) => [
    ...(items.length > 0 ? table(headings, items.map(row)) : [`No ${what}.`]),
    ...(nextCursor ? [`There are more: add --cursor ${nextCursor}`] : []),
  ];
}
