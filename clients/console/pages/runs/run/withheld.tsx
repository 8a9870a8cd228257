import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { TimelineEntry } from '#contracts/timeline';
import { api } from '../../../data/api.ts';
import { Loaded } from '../../../ui/states.tsx';

const WHY = {
  hidden: 'Not shown to your role.',
  erased: 'Erased.',
  unkept: 'Only a hash was kept: this run had too many calls denied.',
};

interface WholeProps<Entry> {
  runId: string;
  entry: Entry;
  children(entry: Entry): ReactNode;
}

/** An entry's content, read now if it was too large for its page, or else why there is none. */
export function Whole<Entry extends TimelineEntry>({ runId, entry, children }: WholeProps<Entry>): ReactNode {
  const params = { runId, seq: entry.seq };
  const whole = useQuery({
    queryKey: ['getTimelineEntry', params],
    queryFn: async ({ signal }) => (await api.call('getTimelineEntry', { params, signal })) as Entry,
    enabled: entry.withheld === 'large',
    staleTime: 'static',
    gcTime: 0,
  });
  const show = (shown: Entry): ReactNode =>
    shown.withheld && shown.withheld !== 'large' ? (
      <p className="quiet small">
        <em>{WHY[shown.withheld]}</em>
      </p>
    ) : (
      children(shown)
    );
  return entry.withheld === 'large' ? (
    <Loaded query={whole} lines={2}>
      {show}
    </Loaded>
  ) : (
    show(entry)
  );
}
