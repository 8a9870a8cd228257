// What is wrong or waiting now, whatever period the charts show.
import { ChevronRight, CircleHelp, Gauge, Hand, type LucideIcon, OctagonX, PackageSearch, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { counted } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Notice, Skeleton } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import { isNearItsEnd, usedOf } from './limits.tsx';
import styles from './overview.module.css';

const LOOKED_AT = 20;
const live = { live: true };

interface Concern {
  tone: 'bad' | 'warn';
  icon: LucideIcon;
  title: string;
  detail?: ReactNode;
  href: string;
}

function several(
  { items, nextCursor }: { items: unknown[]; nextCursor?: string | null },
  one: string,
  many: string,
): string {
  return nextCursor ? `At least ${items.length} ${many}` : counted(items.length, one, many);
}

function useConcerns(): { concerns: Concern[]; isLoading: boolean; unread: string[] } {
  const params = { tenant: useSession().tenant };
  const queries = {
    'the tenant': useApi('getTenantStatus', { params }, live),
    stops: useApi('listStops', {}, live),
    approvals: useApi('listApprovals', { query: { state: 'PENDING', limit: LOOKED_AT } }, live),
    outcomes: useApi('listEffects', { query: { state: 'UNKNOWN', limit: LOOKED_AT } }, live),
    connectors: useApi('listConnectors', {}, live),
    models: useApi('listModels', {}, live),
    limits: useApi('getTenantUsage', { params, query: { days: 1 } }, live),
  };
  const { stops, approvals, outcomes, connectors, models, limits } = queries;
  const concerns: Concern[] = [];
  const add = (tone: Concern['tone'], icon: LucideIcon, href: string, title: string, detail?: ReactNode): number =>
    concerns.push({ tone, icon, href, title, detail });

  if (queries['the tenant'].data?.suspended)
    add(
      'bad',
      OctagonX,
      '/evidence?type=tenant.suspended',
      'The tenant is suspended',
      'Nothing is admitted until the operator resumes it',
    );
  for (const { kind, name, addedAt } of stops.data?.items ?? []) {
    add(
      'bad',
      OctagonX,
      '/runs/stops',
      name ? `The ${kind} ${name} is stopped` : 'Every agent is stopped',
      <>
        Stopped <Time at={addedAt} />
      </>,
    );
  }
  const [soonest] = approvals.data?.items.map(({ expiresAt }) => expiresAt).sort() ?? [];
  if (approvals.data && soonest)
    add(
      'warn',
      Hand,
      '/approvals',
      several(approvals.data, 'approval is waiting', 'approvals are waiting'),
      <>
        One lapses <Time at={soonest} />
      </>,
    );
  const [unknown] = outcomes.data?.items ?? [];
  if (outcomes.data && unknown) {
    add(
      'warn',
      CircleHelp,
      `/runs/${unknown.runId}`,
      several(outcomes.data, 'call has an unknown outcome', 'calls have unknown outcomes'),
      <>
        Find out whether <Text>{unknown.tool}</Text> happened
      </>,
    );
  }
  for (const { name, ready, failure, held, recent } of connectors.data?.items ?? []) {
    const bad = recent ? recent.failed + recent.unknown : 0;
    if (!ready || failure)
      add(
        'bad',
        Unplug,
        '/connectors',
        `The connector ${name} is not ready`,
        failure && <Text clip={100}>{failure}</Text>,
      );
    else if (recent && bad >= 3 && bad > recent.succeeded)
      add(
        'bad',
        Unplug,
        '/connectors',
        `The connector ${name} is failing`,
        `${bad} of its last ${bad + recent.succeeded} calls did not succeed`,
      );
    if (held > 0) add('warn', PackageSearch, '/connectors', `${counted(held, 'changed tool')} of ${name} to review`);
  }
  for (const { name, health, since } of models.data?.items ?? []) {
    if (health === 'failing')
      add(
        'bad',
        Unplug,
        '/connectors',
        `The model ${name} is failing`,
        since && (
          <>
            It began <Time at={since} />
          </>
        ),
      );
  }
  for (const limit of limits.data?.limits.filter(isNearItsEnd) ?? []) {
    const isSpent = limit.used >= limit.max;
    add(
      isSpent ? 'bad' : 'warn',
      Gauge,
      '/covenant',
      `The limit ${limit.id} is ${isSpent ? '' : 'nearly '}used up`,
      <Text>{usedOf(limit)}</Text>,
    );
  }

  return {
    concerns: concerns.sort((a, b) => a.tone.localeCompare(b.tone)),
    isLoading: Object.values(queries).some(({ isPending }) => isPending),
    unread: Object.entries(queries).flatMap(([name, { error }]) => (error ? name : [])),
  };
}

export function Attention(): ReactNode {
  const { concerns, isLoading, unread } = useConcerns();
  if (isLoading && concerns.length === 0)
    return (
      <Card flush>
        <Skeleton lines={1} />
      </Card>
    );
  return (
    <>
      {unread.length > 0 && (
        <Notice tone="warn" title="Something may be missing here">
          These could not be read: {unread.join(', ')}.
        </Notice>
      )}
      {unread.length + concerns.length === 0 && (
        <Notice tone="good" title="Nothing needs attention">
          No approval is waiting, nothing is stopped or failing, and every shared limit has room.
        </Notice>
      )}
      {concerns.length > 0 && (
        <Card title="Needs attention" flush>
          <ul className={`plain-list ${styles.concerns}`}>
            {concerns.map(({ tone, icon: Icon, title, detail, href }) => (
              <li key={title} data-tone={tone}>
                <Link href={href} className="list-link">
                  <Icon />
                  <span>
                    <strong>
                      <Text>{title}</Text>
                    </strong>{' '}
                    <span className="quiet">{detail}</span>
                  </span>
                  <ChevronRight />
                </Link>
              </li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
