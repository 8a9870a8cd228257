// A stretch of the ledger as the rows that it touched. One page serves every viewer.
import type { EvidenceEvent } from '#contracts/events';
import type { Parts } from '../parts.ts';
import type { ApprovalRow, EffectRow, RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

const PAGE_EVENTS = 500;

export type Touched =
  | { kind: 'run'; run: RunRow }
  | { kind: 'effect'; run: RunRow; effect: EffectRow }
  | { kind: 'approval'; run: RunRow; approval: ApprovalRow }
  | { kind: 'tenant'; event: string };

export interface Page {
  /** The first `seq` that it does not cover. */
  end: number;
  touched: Touched[];
}

type Marks = Pick<EvidenceEvent, 'type' | 'eval'> & { runId?: string; effectId?: string; approvalId?: string };

function present<Value>(values: (Value | undefined)[]): Value[] {
  return [...new Set(values)].filter((value) => value !== undefined);
}

function touchedBy(state: TenantState, events: Marks[]): Touched[] {
  const effects = present(state.effects.findAll(present(events.map(({ effectId }) => effectId))));
  // An approval shows the state of each of its calls.
  const approvals = present(state.approvals.findAll(present([...events, ...effects].map((of) => of.approvalId))));
  const runs = present(state.runs.findAll(present([...events, ...effects, ...approvals].map(({ runId }) => runId))));
  const types = present(events.map(({ runId, type }) => (runId ? undefined : type)));
  return [
    ...runs.flatMap((run): Touched[] => [
      { kind: 'run', run },
      ...effects.filter(({ runId }) => runId === run.id).map((effect) => ({ kind: 'effect' as const, run, effect })),
      ...approvals
        .filter(({ runId }) => runId === run.id)
        .map((approval) => ({ kind: 'approval' as const, run, approval })),
    ]),
    ...types.map((event) => ({ kind: 'tenant' as const, event })),
  ];
}

export async function readPage(
  { bus, lanes }: Pick<Parts, 'bus' | 'lanes'>,
  tenant: string,
  start: number,
  size: number,
): Promise<Page> {
  const end = Math.min(size, start + PAGE_EVENTS);
  const { entries } = await bus.call('evidence.events', { tenant, filter: {}, start, end, limit: PAGE_EVENTS });
  // An eval's runs are never among the real ones.
  const events = entries.map(({ line }): Marks => JSON.parse(line)).filter((event) => !event.eval);
  return { end, touched: await lanes.run(tenant, (state) => touchedBy(state, events), { urgent: true }) };
}
