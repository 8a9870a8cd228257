import type { ReactNode } from 'react';
import type { TenantUsage } from '#contracts/views';
import { LinkButton } from '../../ui/button.tsx';
import { number } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './overview.module.css';

export type SharedLimit = TenantUsage['limits'][number];

const NEAR = 0.8;

/** A limit of 0 is a way to forbid something, and is never near its end. */
export function isNearItsEnd({ used, max }: SharedLimit): boolean {
  return max > 0 && used >= NEAR * max;
}

export function usedOf({ used, max, sum = 'calls' }: SharedLimit): string {
  return `${number(used)} of ${number(max)} ${sum === 'calls' || sum === 'tokens' ? sum : `in ${sum}`}`;
}

export function Limits({ limits }: { limits: SharedLimit[] }): ReactNode {
  return (
    <Card
      title="Limits, as they stand"
      actions={
        <LinkButton kind="quiet" small href="/covenant">
          Covenant
        </LinkButton>
      }
    >
      {limits.length === 0 && (
        <p className="quiet small">
          The covenant sets no limit on the whole tenant, so nothing caps what its agents spend together.
        </p>
      )}
      {limits.map((limit) => {
        const { id, used, max, window, resetsAt } = limit;
        return (
          <div key={id} className={styles.share}>
            <strong>
              <Text>{id}</Text>
            </strong>
            <span>
              <Text>{usedOf(limit)}</Text>
            </span>
            <div className={styles.track}>
              <span
                data-colour={used >= max ? 'bad' : isNearItsEnd(limit) ? 'warn' : 'first'}
                style={{ width: `${Math.min(100, (100 * used) / (max || 1))}%` }}
              />
            </div>
            <span className="quiet">
              {window ? `Every ${window}` : 'Never resets'}
              {resetsAt && (
                <>
                  . Resets <Time at={resetsAt} />
                </>
              )}
            </span>
          </div>
        );
      })}
    </Card>
  );
}
