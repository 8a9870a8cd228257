// Text measured in a terminal's columns. Each function takes time in step with its text, however long that is.
import { eastAsianWidth } from 'get-east-asian-width';
import { type Line, plain, type Span, spansOf, toned } from './line.ts';

/** Accents, and the vowels and ends of Korean syllables that are written apart. */
const JOINS_THE_LAST = /[\p{Mn}\p{Me}\u1160-\u11ff]/u;

function columnsOf(character: string): number {
  const code = character.codePointAt(0) as number;
  if (code < 0x300) return 1;
  return JOINS_THE_LAST.test(character) ? 0 : eastAsianWidth(code);
}

export function widthOf(line: Line): number {
  let width = 0;
  for (const character of plain(line)) width += columnsOf(character);
  return width;
}

/** Where the part of `text` that begins at `from` and fits in `room` ends, and how much room it leaves. */
function fit(text: string, from: number, room: number): { end: number; left: number } {
  let [end, left] = [from, room];
  while (end < text.length) {
    const character = String.fromCodePoint(text.codePointAt(end) as number);
    if (columnsOf(character) > left) break;
    left -= columnsOf(character);
    end += character.length;
  }
  return { end, left };
}

function between(spans: Span[], from: number, to: number): Span[] {
  let at = 0;
  return spans.flatMap(({ text, tone }) => {
    const part = text.slice(Math.max(from - at, 0), Math.max(to - at, 0));
    at += text.length;
    return part ? toned(tone, part) : [];
  });
}

/** A line that had to be cut ends in "…". */
export function clipped(line: Line, width: number): Span[] {
  const [spans, text] = [spansOf(line), plain(line)];
  if (fit(text, 0, width).end === text.length) return spans;
  return [...between(spans, 0, fit(text, 0, width - 1).end), toned('quiet', '…')];
}

/** Every character is kept, spaces too. Each row after the first begins with `hanging`. */
export function wrapped(line: Line, width: number, hanging: Line = ''): Span[][] {
  const [spans, text, lead] = [spansOf(line), plain(line), spansOf(hanging)];
  const rows: Span[][] = [];
  let from = 0;
  do {
    let { end } = fit(text, from, Math.max(width - (from > 0 ? widthOf(lead) : 0), 2));
    const afterSpace = text.slice(from, end).lastIndexOf(' ') + 1;
    if (end < text.length && afterSpace > (end - from) / 2) end = from + afterSpace;
    rows.push([...(from > 0 ? lead : []), ...between(spans, from, end)]);
    from = end;
  } while (from < text.length);
  return rows;
}
