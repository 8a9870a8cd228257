import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { StopView } from '#contracts/stops';
import { useApi } from '../data/api.ts';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

const NAMED_STOPS = 3;

export function stoppedBy({ kind, name }: StopView): string {
  return kind === 'tenant' ? 'the whole tenant' : `the ${kind} ${name}`;
}

/** On every page, for as long as any stop is in force. */
export function StopBanner(): ReactNode {
  const stops = useApi('listStops', {}, { live: true }).data?.items ?? [];
  if (stops.length === 0) return null;
  const isAll = stops.some(({ kind }) => kind === 'tenant');
  const more = stops.length > NAMED_STOPS ? [`${stops.length - NAMED_STOPS} more`] : [];
  const named = new Intl.ListFormat('en').format([...stops.slice(0, NAMED_STOPS).map(stoppedBy), ...more]);
  return (
    <Notice tone="bad" title={isAll ? 'Everything is stopped' : 'A stop is in force'}>
      {isAll ? (
        'Every call is denied.'
      ) : (
        <>
          Calls are denied for <Text>{named}</Text>.
        </>
      )}{' '}
      <Link href="/runs/stops">See the stops</Link>
    </Notice>
  );
}
