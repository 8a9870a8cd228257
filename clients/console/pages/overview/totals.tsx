import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Overview } from '#contracts/figures';
import { counted, number } from '../../ui/format.ts';
import { searchLink } from '../evidence/filter.ts';
import { written } from './chart.tsx';
import styles from './overview.module.css';

function Total({
  name,
  value,
  href,
  children,
}: {
  name: string;
  value: ReactNode;
  href?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className={`card ${styles.total}`}>
      {href ? (
        <Link href={href} className="row-link">
          {name}
        </Link>
      ) : (
        <span>{name}</span>
      )}
      <strong>{value}</strong>
      <span className="quiet">{children}</span>
    </li>
  );
}

/** Models are paid for in millionths. Those digits are all there, but small. */
function Money({ amount }: { amount: number }): ReactNode {
  const [whole, fraction = ''] = number(amount).split('.');
  return (
    <>
      {whole}.{fraction.slice(0, 2).padEnd(2, '0')}
      <small>{fraction.slice(2)}</small>
    </>
  );
}

export function Totals({ overview: { total, from } }: { overview: Overview }): ReactNode {
  const { admitted, denied, asked, approvalWait, latency } = total;
  return (
    <ul className={`plain-list ${styles.totals}`} aria-label="Totals">
      <Total name="Admitted" value={number(admitted)} href={searchLink({ verdict: 'admitted', from })}>
        {counted(total.runs, 'new run')}
      </Total>
      <Total name="Asked" value={number(asked)} href={searchLink({ verdict: 'asked', from })}>
        {approvalWait ? `Median wait ${written(approvalWait.medianMs, 'ms')}` : 'None decided'}
      </Total>
      <Total name="Denied" value={number(denied)} href={searchLink({ verdict: 'denied', from })}>
        {counted(total.rejected, 'rejection')} by people
      </Total>
      <Total name="Money spent" value={<Money amount={total.money} />}>
        {counted(total.tokens, 'token')}
      </Total>
      <Total name="Median latency" value={latency ? written(latency.medianMs, 'ms') : '–'}>
        {latency ? `99% within ${written(latency.p99Ms, 'ms')}` : 'No call ended'}
      </Total>
    </ul>
  );
}
