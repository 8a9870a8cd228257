import { type ReactNode, useState } from 'react';
import { ExactNumber } from '../../sdk/exact-json.ts';
import { counted } from './format.ts';
import { Text } from './text.tsx';

const FOLD_CHARACTERS = 600;
const FIRST_MEMBERS = 20;
const MORE_MEMBERS = 500;
const OPEN_DEPTH = 3;

interface ValueProps {
  value: unknown;
  /** What to say after the string, number or other plain value that these keys lead to. */
  noteAt?(path: string[]): ReactNode;
}

function Members({ value, noteAt, path }: ValueProps & { value: object; path: string[] }): ReactNode {
  const members = Object.entries(value);
  const [shown, setShown] = useState(path.length < OPEN_DEPTH ? FIRST_MEMBERS : 0);
  const left = members.length - shown;
  const noun = `${shown > 0 ? 'more ' : ''}${Array.isArray(value) ? 'item' : 'field'}`;
  if (members.length === 0) return <span data-literal>{Array.isArray(value) ? '[]' : '{}'}</span>;
  return (
    <ul>
      {members.slice(0, shown).map(([key, member]) => (
        <li key={key}>
          <span className="quiet">
            <Text fold={FOLD_CHARACTERS}>{key}</Text>:
          </span>{' '}
          <Member value={member} noteAt={noteAt} path={[...path, key]} />
        </li>
      ))}
      {left > 0 && (
        <li>
          <button type="button" className="link" onClick={() => setShown(shown + MORE_MEMBERS)}>
            Show {left > MORE_MEMBERS && `${MORE_MEMBERS} of `}
            {counted(left, noun)}
          </button>
        </li>
      )}
    </ul>
  );
}

/** The quotes tell "12" from 12, and show spaces at either end. */
const QUOTE = <span className="quiet">"</span>;

function Member({ value, noteAt, path }: ValueProps & { path: string[] }): ReactNode {
  if (typeof value === 'object' && value !== null && !(value instanceof ExactNumber)) {
    return <Members value={value} noteAt={noteAt} path={path} />;
  }
  return (
    <>
      {typeof value === 'string' ? (
        <>
          {QUOTE}
          <Text lines fold={FOLD_CHARACTERS}>
            {value}
          </Text>
          {QUOTE}
        </>
      ) : (
        <span data-literal>{String(value)}</span>
      )}
      {noteAt && <> {noteAt(path)}</>}
    </>
  );
}

/** Any JSON value. What is long, wide or deep is folded behind a button that says how much. */
export function Value(props: ValueProps): ReactNode {
  return (
    <div className="value">
      <Member {...props} path={[]} />
    </div>
  );
}
