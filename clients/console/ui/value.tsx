import { type ReactNode, useState } from 'react';
import { ExactNumber } from '../../sdk/exact-json.ts';
import { counted } from './format.ts';
import { Text } from './text.tsx';

const FOLD_CHARACTERS = 600;
const FIRST_MEMBERS = 20;
const MORE_MEMBERS = 500;
const OPEN_DEPTH = 3;

function Members({ of, depth }: { of: object; depth: number }): ReactNode {
  const members = Object.entries(of);
  const [shown, setShown] = useState(depth < OPEN_DEPTH ? FIRST_MEMBERS : 0);
  const left = members.length - shown;
  const noun = `${shown > 0 ? 'more ' : ''}${Array.isArray(of) ? 'item' : 'field'}`;
  if (members.length === 0) return <span data-literal>{Array.isArray(of) ? '[]' : '{}'}</span>;
  return (
    <ul>
      {members.slice(0, shown).map(([key, member]) => (
        <li key={key}>
          <span className="quiet">
            <Text fold={FOLD_CHARACTERS}>{key}</Text>:
          </span>{' '}
          <Member value={member} depth={depth + 1} />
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

function Member({ value, depth }: { value: unknown; depth: number }): ReactNode {
  // The quotes tell "12" from 12, and show spaces at either end.
  if (typeof value === 'string')
    return (
      <>
        <span className="quiet">"</span>
        <Text lines fold={FOLD_CHARACTERS}>
          {value}
        </Text>
        <span className="quiet">"</span>
      </>
    );
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber)
    return <span data-literal>{String(value)}</span>;
  return <Members of={value} depth={depth} />;
}

/** Any JSON value. What is long, wide or deep is folded behind a button that says how much. */
export function Value({ value }: { value: unknown }): ReactNode {
  return (
    <div className="value">
      <Member value={value} depth={0} />
    </div>
  );
}
