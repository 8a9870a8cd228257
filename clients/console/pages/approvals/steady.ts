import { useState } from 'react';
import type { ApprovalView } from '#contracts/views';

export interface Steady {
  /** One that `isGone` is as it was last seen. */
  entries: { approval: ApprovalView; isGone: boolean }[];
  /** Drops those that have gone. */
  tidy(): void;
}

function urgentFirst(a: ApprovalView, b: ApprovalView): number {
  return (
    Number(b.canApprove) - Number(a.canApprove) ||
    (a.expiresAt + a.requestedAt).localeCompare(b.expiresAt + b.requestedAt)
  );
}

/** A list in which nothing moves under a thumb: what arrives goes at the end, and what is decided keeps its place. */
export function useSteady(pending: ApprovalView[]): Steady {
  const [seen, setSeen] = useState<ApprovalView[]>([]);
  const arrivals = pending.filter(({ id }) => !seen.some((known) => known.id === id)).sort(urgentFirst);
  const all = [...seen, ...arrivals];
  if (arrivals.length > 0) setSeen(all);

  const current = new Map(pending.map((approval) => [approval.id, approval]));
  return {
    entries: all.map((known) => ({ approval: current.get(known.id) ?? known, isGone: !current.has(known.id) })),
    tidy: () => setSeen(all.filter(({ id }) => current.has(id))),
  };
}
