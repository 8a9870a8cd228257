// One call, as its approver must see it.
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Found } from '#contracts/findings';
import type { ApprovalView } from '#contracts/views';
import { Arguments, OriginBadge, weakestOf } from '../../ui/arguments.tsx';
import { Badge, StateBadge } from '../../ui/badge.tsx';
import { Gradual } from '../../ui/gradual.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './approvals.module.css';

export type Call = ApprovalView['calls'][number];

function FoundList({ title, found }: { title: string; found: (Found[] | null)[] }): ReactNode {
  const isPartial = found.includes(null);
  const byIdentity = new Map(found.flatMap((list) => list ?? []).map((each) => [JSON.stringify(each), each]));
  // The untrusted come first, so that none is behind "Show more".
  const all = [...byIdentity].sort(
    ([, a], [, b]) => Number(b.origin === 'untrusted') - Number(a.origin === 'untrusted'),
  );
  if (all.length === 0 && !isPartial) return null;
  return (
    <div className="stack tight">
      <h3 className="eyebrow">{title}</h3>
      {isPartial && <p className="small">The gate could not look through all of them. Read the arguments yourself.</p>}
      <Gradual items={all} step={10}>
        {(shown) =>
          shown.map(([key, { value, origin }]) => (
            <div key={key} className={styles.found}>
              {value === undefined ? (
                <span className="quiet">Too long to list: see the arguments</span>
              ) : (
                <code>
                  <Text>{String(value)}</Text>
                </code>
              )}
              <OriginBadge origin={origin} />
            </div>
          ))
        }
      </Gradual>
    </div>
  );
}

/** `position` is set in a set of calls. `isDecided` shows what became of it. */
export function CallPart({
  call,
  position,
  isDecided,
}: {
  call: Call;
  position?: string;
  isDecided: boolean;
}): ReactNode {
  const { tool, description, args, origins, told, state, salt, payloadHash } = call;
  const { found = {}, lapsed = [] } = told?.findings ?? {};
  const addresses = Object.entries(found).flatMap(([fact, list]) => (fact.startsWith('addresses') ? [list] : []));
  return (
    <div className={styles.part}>
      <div className="stack tight">
        {position && <p className="eyebrow">{position}</p>}
        <h2 className={styles.headline}>
          <Text lines fold={120}>
            {description || `Call ${tool}`}
          </Text>
        </h2>
        <div className="row small">
          <code>
            <Text>{tool}</Text>
          </code>
          {told?.tool.irreversible ? (
            <Badge tone="bad" icon={Undo2}>
              Cannot be undone
            </Badge>
          ) : (
            told && <Badge>{told.tool.access === 'read' ? 'Only reads' : 'Makes a change'}</Badge>
          )}
          {isDecided && <StateBadge state={state} />}
        </div>
      </div>
      {salt || payloadHash ? (
        <Arguments args={args} origins={origins} />
      ) : (
        <p className="quiet">Its arguments have been erased.</p>
      )}
      {Object.keys(args).length > 0 && weakestOf(origins) === 'untrusted' && (
        <p className="quiet small">An untrusted value is one that the agent chose, or read somewhere.</p>
      )}
      <FoundList title="Addresses found in it" found={addresses} />
      {found.readers?.some(({ entitled }) => entitled === false) && (
        <FoundList
          title="May be sent private data that they cannot already read"
          found={[found.readers.filter(({ entitled }) => entitled === false)]}
        />
      )}
      {lapsed.map(({ value, tool: source }) => (
        <p key={`${source} ${value}`} className="quiet small">
          <code>
            <Text>{String(value)}</Text>
          </code>{' '}
          came from <Text>{source}</Text>, but is untrusted because that lookup’s own arguments were.
        </p>
      ))}
    </div>
  );
}
