// What an event decided, in the words that a search uses.

export const VERDICTS = [
  'admitted',
  'denied',
  'asked',
  'approved',
  'rejected',
  'lapsed',
  'succeeded',
  'failed',
  'unknown',
  'confirmed',
  'refuted',
] as const;
export type Verdict = (typeof VERDICTS)[number];

const byType = new Map<unknown, Verdict>([
  ['effect.admitted', 'admitted'],
  ['effect.denied', 'denied'],
  ['effect.parked', 'asked'],
  ['approval.granted', 'approved'],
  ['approval.rejected', 'rejected'],
  ['approval.lapsed', 'lapsed'],
]);
const byOutcome = new Map<unknown, Verdict>([
  ['SUCCEEDED', 'succeeded'],
  ['FAILED', 'failed'],
  ['UNKNOWN', 'unknown'],
]);

/** The gate's on a call, a person's on an approval, an upstream's on an effect, or the checks' on a run. */
export function verdictOf(event: { type: string; state?: unknown; verdict?: unknown }): Verdict | undefined {
  const { type, state, verdict } = event;
  if (type === 'effect.settled' || type === 'effect.resolved') return byOutcome.get(state);
  if (type === 'run.judged') return verdict === 'confirmed' || verdict === 'refuted' ? verdict : undefined;
  return byType.get(type);
}
