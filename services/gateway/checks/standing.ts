// What a run's checks and verdicts allow. Every way to end a run asks here.
import type { Ruling, RunVerdict } from '#contracts/checks';
import type { Payload } from '../state/payload.ts';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

export function decodeRuling({ text }: Payload): Ruling {
  return JSON.parse(text);
}

/** The verdict that keeps the run from completing, if one does. A run that has checks needs them to have passed. */
export function barOf({ checked, judgements }: RunRow): Exclude<RunVerdict, 'confirmed'> | undefined {
  const verdict = judgements?.at(-1)?.verdict ?? 'unchecked';
  return verdict === 'refuted' || (verdict === 'unchecked' && checked) ? verdict : undefined;
}

/** Counts a write against each checked run that it is part of, so that a pass cannot outlive what it was about. */
export function noteWrite(state: TenantState, run: RunRow): void {
  if (run.kind === 'system') return;
  for (const id of run.lineage) {
    const { checked, writes = 0 } = state.runs.get(id);
    if (checked) state.runs.update(id, { writes: writes + 1 });
  }
}
