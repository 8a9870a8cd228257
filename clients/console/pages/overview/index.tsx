import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { PageHeader } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Attention } from './attention.tsx';
import { Charts } from './charts.tsx';
import { FirstRun } from './first-run.tsx';
import { Limits } from './limits.tsx';
import styles from './overview.module.css';
import { PERIODS, type Period } from './period.ts';
import { Busiest, Denials } from './rankings.tsx';
import { Totals } from './totals.tsx';

const NAMES = Object.fromEntries(Object.entries(PERIODS).map(([period, { words }]) => [period, words])) as Record<
  Period,
  string
>;

/** Whether the gate has never admitted, denied or asked about a call. Undefined until that is known. */
function useIsNew(isQuiet: boolean): boolean | undefined {
  const reading = { live: true, enabled: isQuiet };
  const firsts = [
    useApi('listEvents', { query: { verdict: 'admitted', limit: 1 } }, reading),
    useApi('listEvents', { query: { verdict: 'denied', limit: 1 } }, reading),
    useApi('listEvents', { query: { verdict: 'asked', limit: 1 } }, reading),
  ];
  if (!isQuiet) return false;
  return firsts.some(({ isPending }) => isPending) ? undefined : firsts.every(({ data }) => data?.items.length === 0);
}

export default function OverviewPage(): ReactNode {
  const { tenant } = useSession();
  const [params, setParams] = useSearchParams();
  const period = (Object.keys(PERIODS) as Period[]).find((name) => name === params.get('period')) ?? 'day';
  const { by, last } = PERIODS[period];
  const figures = useApi('getOverview', { query: { by, last } }, { live: true, keep: true });
  const usage = useApi('getTenantUsage', { params: { tenant }, query: { days: 1 } }, { live: true });
  const total = figures.data?.total;
  const isNew = useIsNew(total !== undefined && total.admitted + total.denied + total.asked === 0);

  return (
    <>
      <PageHeader title="Overview" description={`What the agents of ${tenant} are doing, and what needs a person.`} />
      <Attention />
      {isNew ? (
        <FirstRun />
      ) : (
        <Loaded query={{ ...figures, data: isNew === undefined ? undefined : figures.data }} lines={8}>
          {(overview) => (
            <div className="stack" aria-busy={figures.isPlaceholderData}>
              <div className={`row spread ${styles.period}`}>
                <h2>
                  Activity <span className="quiet small">by the {overview.by}, in UTC</span>
                </h2>
                <Segments
                  label="Period"
                  options={NAMES}
                  value={period}
                  onChange={(next) => setParams({ period: next }, { replace: true })}
                />
              </div>
              <Totals overview={overview} />
              <Charts overview={overview} limits={usage.data?.limits ?? []} />
              <div className={styles.pair}>
                {usage.data && <Limits limits={usage.data.limits} />}
                <Denials overview={overview} />
                <Busiest overview={overview} of="tool" />
                <Busiest overview={overview} of="rule" />
              </div>
            </div>
          )}
        </Loaded>
      )}
    </>
  );
}
