// What a run did, as the ledger tells it. Nobody's word comes into this.
import type { EvidenceEvent } from '#contracts/events';
import type { Database } from '#infra/database/database';

const PAGE_EVENTS = 5000;

// The order is that of the index on runs, which keeps the planner from walking the whole ledger.
const EFFECT_EVENTS = `
  select run_id as "runId", seq, line from evidence.events
  where run_id = any($1) and (run_id, seq) > ($2, $3) and type like 'effect.%'
  order by run_id, seq limit ${PAGE_EVENTS}`;

/** One call that the run proposed. A call that was denied outright has no `effectId`. */
export interface Deed {
  seq: number;
  tool: string;
  effectId?: string;
  state: 'AWAITING_APPROVAL' | 'DENIED' | 'ADMITTED' | 'SUCCEEDED' | 'FAILED' | 'UNKNOWN';
}

function deedAfter(event: EvidenceEvent): Deed | undefined {
  const deed = (state: Deed['state']): Deed => ({ ...(event as Omit<Deed, 'state'>), state });
  if (event.type === 'effect.parked') return deed('AWAITING_APPROVAL');
  if (event.type === 'effect.denied') return deed('DENIED');
  if (event.type === 'effect.admitted') return deed('ADMITTED');
  return event.type === 'effect.settled' || event.type === 'effect.resolved' ? deed(event.state) : undefined;
}

/** In the order in which they were proposed. */
export async function deedsOf(db: Database, tenant: string, runIds: string[]): Promise<Deed[]> {
  const deeds = new Map<string | number, Deed>();
  for (let after: { runId: string; seq: number } | undefined = { runId: '', seq: 0 }; after; ) {
    const rows: { runId: string; seq: number; line: string }[] = await db.query(tenant, EFFECT_EVENTS, [
      runIds,
      after.runId,
      after.seq,
    ]);
    for (const deed of rows.map(({ line }) => deedAfter(JSON.parse(line)))) {
      if (!deed) continue;
      const { seq, tool, effectId, state } = deed;
      deeds.set(effectId ?? seq, { seq: deeds.get(effectId ?? seq)?.seq ?? seq, tool, effectId, state });
    }
    after = rows[PAGE_EVENTS - 1];
  }
  return [...deeds.values()].sort((a, b) => a.seq - b.seq);
}
