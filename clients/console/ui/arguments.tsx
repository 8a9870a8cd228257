import { ShieldCheck, TriangleAlert, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Origin } from '#contracts/covenant';
import type { JsonObject } from '#contracts/json';
import type { Origins } from '#contracts/policy';
import styles from './arguments.module.css';
import { Badge } from './badge.tsx';
import { Gradual } from './gradual.tsx';
import { Text } from './text.tsx';
import { Value } from './value.tsx';

const ORIGINS = {
  request: { children: 'From the request', tone: 'good', icon: UserRound, title: 'A person wrote this value' },
  trusted: { children: 'Trusted', tone: 'good', icon: ShieldCheck, title: 'From a source that no outsider can set' },
  untrusted: {
    children: 'Untrusted',
    tone: 'warn',
    icon: TriangleAlert,
    title: 'The agent chose this value, or read it somewhere',
  },
} as const;

export function OriginBadge({ origin }: { origin: Origin }): ReactNode {
  return <Badge {...ORIGINS[origin]} />;
}

/** One origin may stand for a whole branch. A value with none is untrusted. */
function originsAt(origins: Origins, path: string[]): Origins {
  const step = (at: Origins, key: string): Origins =>
    typeof at === 'string' ? at : Object.hasOwn(at, key) ? Object(at)[key] : 'untrusted';
  return path.reduce(step, origins);
}

function originsIn(origins: Origins): Origin[] {
  return typeof origins === 'string' ? [origins] : Object.values(origins).flatMap(originsIn);
}

/** The least trusted of them, so that what is folded away cannot hide behind what is shown. */
export function weakestOf(origins: Origins): Origin {
  const all = originsIn(origins);
  return all.length === 0 || all.includes('untrusted') ? 'untrusted' : all.includes('trusted') ? 'trusted' : 'request';
}

function Argument({ name, value, origins }: { name: string; value: unknown; origins?: Origins }): ReactNode {
  const isMixed = origins && new Set(originsIn(origins)).size > 1;
  return (
    <div className={styles.argument}>
      <dt>
        <Text fold={200}>{name}</Text>
      </dt>
      <dd className={styles.content}>
        <Value
          value={value}
          noteAt={isMixed ? (path) => <OriginBadge origin={weakestOf(originsAt(origins, path))} /> : undefined}
        />
      </dd>
      {origins && (
        <dd>
          <OriginBadge origin={weakestOf(origins)} />
        </dd>
      )}
    </div>
  );
}

/** A call's exact arguments, each with where it came from. */
export function Arguments({ args, origins }: { args: JsonObject; origins?: Origins }): ReactNode {
  const entries = Object.entries(args);
  if (entries.length === 0) return <p className="quiet">No arguments.</p>;
  return (
    <div className={styles.frame}>
      <Gradual items={entries}>
        {(shown) => (
          <dl className={styles.arguments}>
            {shown.map(([name, value]) => (
              <Argument key={name} name={name} value={value} origins={origins && originsAt(origins, [name])} />
            ))}
          </dl>
        )}
      </Gradual>
    </div>
  );
}
