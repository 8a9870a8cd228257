import { useEffect, useState } from 'react';
import type { LiveText } from '#contracts/cognition';
import { live } from '../../../data/live.ts';

/** `at` is where the next piece should begin. */
export type Written = LiveText;

/** Live text is not sent again, so what was missed, as before the page was opened, is marked. */
function extend(before: Written | undefined, { effectId, at, text }: LiveText): Written {
  const sofar = before?.effectId === effectId ? before : { at: 0, text: '' };
  return {
    effectId,
    at: at + text.length,
    text: `${sofar.text}${at > sofar.at ? ' … ' : ''}${text.slice(Math.max(0, sofar.at - at))}`,
  };
}

/** What the run's model has written in its latest call. With no `after`, the run is not followed. */
export function useLiveText(runId: string, after: number | undefined): Written | undefined {
  const [written, setWritten] = useState<Written>();
  // Only where to begin matters: events after that are not used here.
  const [start, setStart] = useState(after);
  if ((start === undefined) !== (after === undefined)) setStart(after);
  useEffect(() => {
    if (start === undefined) return;
    return live().followRun(runId, {
      after: start,
      onEvent() {},
      onText: (text) => setWritten((before) => extend(before, text)),
    });
  }, [runId, start]);
  return start === undefined ? undefined : written;
}
