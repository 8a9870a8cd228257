import { type ReactNode, useState } from 'react';
import type { Figures, Overview } from '#contracts/figures';
import { Segments } from '../../ui/tabs.tsx';
import { Chart } from './chart.tsx';
import type { SharedLimit } from './limits.tsx';
import styles from './overview.module.css';
import { namesOf } from './period.ts';
import type { Series } from './plot.tsx';

/** The windows of the limits that one bar can be held against. */
const WINDOWS = { hour: ['1h', '60m'], day: ['1d', '24h'] };

export function Charts({
  overview: { by, series, total },
  limits,
}: {
  overview: Overview;
  limits: SharedLimit[];
}): ReactNode {
  const [chosen, setSpent] = useState<'money' | 'tokens'>();
  const spent = chosen ?? (total.tokens > 0 && total.money === 0 ? 'tokens' : 'money');
  const steps = series.map(({ start }) => namesOf(by, start));
  const of = (name: string, colour: Series['colour'], value: (figures: Figures) => number | undefined): Series => ({
    name,
    colour,
    values: series.map(value),
  });
  const [limit] = limits
    .filter(({ sum, tool, window = '' }) => sum === spent && !tool && WINDOWS[by].includes(window))
    .sort((a, b) => a.max - b.max);
  const spread = (field: 'approvalWait' | 'latency'): Series[] => [
    of('Median', 'first', (figures) => figures[field]?.medianMs),
    of('95th percentile', 'second', (figures) => figures[field]?.p95Ms),
  ];

  return (
    <div className={styles.pair}>
      <div className={styles.wide}>
        <Chart
          title="Verdicts"
          kind="bars"
          unit="count"
          steps={steps}
          empty="No call reached the gate in this period."
          series={[
            of('Admitted', 'first', ({ admitted }) => admitted),
            of('Asked', 'warn', ({ asked }) => asked),
            of('Denied', 'bad', ({ denied }) => denied),
          ]}
          note="An asked call counts again when it is decided"
        />
      </div>
      <Chart
        title="Spend"
        kind="bars"
        unit={spent === 'money' ? 'amount' : 'count'}
        steps={steps}
        empty={`No ${spent} ${spent === 'money' ? 'was' : 'were'} spent in this period.`}
        series={[of(spent === 'money' ? 'Money' : 'Tokens', 'second', (figures) => figures[spent])]}
        limit={limit && { name: limit.id, value: limit.max }}
        note={total.estimated && 'Partly estimated'}
        actions={
          <Segments
            label="What was spent"
            options={{ money: 'Money', tokens: 'Tokens' }}
            value={spent}
            onChange={setSpent}
          />
        }
      />
      <Chart
        title="Outcomes"
        kind="bars"
        unit="count"
        steps={steps}
        empty="No call ended in this period."
        series={[
          of('Succeeded', 'first', ({ succeeded }) => succeeded),
          of('Unknown', 'warn', ({ unknown }) => unknown),
          of('Failed', 'bad', ({ failed }) => failed),
        ]}
      />
      <Chart
        title="Approval wait"
        kind="lines"
        unit="ms"
        steps={steps}
        series={spread('approvalWait')}
        empty="Nobody decided an approval in this period."
        note="Approximate, within 2%"
      />
      <Chart
        title="Latency of calls"
        kind="lines"
        unit="ms"
        steps={steps}
        series={spread('latency')}
        empty="No call ended in this period."
        note="Approximate, within 2%"
      />
    </div>
  );
}
