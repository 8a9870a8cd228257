import { type ReactNode, useState } from 'react';
import { visibleText } from '#contracts/visible-text';
import { counted } from './format.ts';

/** Whatever `visibleText` might spell out. It has the last word. */
const UNUSUAL = /([^ -~])/u;
const LAYOUT = /^[\n\t]$/;

function marked(text: string, lines: boolean | undefined): ReactNode {
  const pieces: ReactNode[] = [];
  let plain = '';
  for (const piece of (lines ? text.replaceAll('\r\n', '\n') : text).split(UNUSUAL)) {
    const spelt = lines && LAYOUT.test(piece) ? piece : visibleText(piece);
    if (spelt === piece) plain += piece;
    else {
      pieces.push(
        plain,
        <mark key={pieces.length} className="hidden-character" title="A character that would not be seen">
          {spelt}
        </mark>,
      );
      plain = '';
    }
  }
  return [...pieces, plain];
}

interface TextProps {
  children: string;
  /** Keep line breaks and tabs. Otherwise they are spelt out too. */
  lines?: boolean;
  /** Show this many characters, and a button for the rest. */
  fold?: number;
  /** Show this many characters, and say how many are left out. For inside a link, where no button can be. */
  clip?: number;
}

/** Anyone's text. Invisible and direction-changing characters are spelt out, and it cannot reorder what is around it. */
export function Text({ children: text, lines, fold, clip }: TextProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const limit = fold ?? clip ?? text.length;
  // A little over is shown whole: the note would be longer than what it hides.
  const isLong = text.length > limit + 20;
  const start = isLong ? text.slice(0, limit).replace(/[\ud800-\udbff]$/, '') : text;
  const rest = counted(text.length - start.length, 'more character');
  return (
    <>
      <bdi className="text">{marked(isOpen ? text : start, lines)}</bdi>
      {isLong && (isOpen ? ' ' : '… ')}
      {isLong && fold === undefined && <span className="quiet small">({rest})</span>}
      {isLong && fold !== undefined && (
        <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : `Show ${rest}`}
        </button>
      )}
    </>
  );
}
