// Reads a timeline. The ledger gives the order, and has the denials, which leave no row. The rows say how each call
// stands now. Nothing here waits in the tenant's lane, and a page costs the same wherever it is in however long a run.
import type { EvidenceEvent } from '#contracts/events';
import { type TimelineEntry, timelineLimits } from '#contracts/timeline';
import type { PageOf } from '../operations/paging.ts';
import type { Parts } from '../parts.ts';
import type { ApprovalRow, EffectRow } from '../state/rows.ts';
import { contentSeqOf, isProposal, projectChild, projectEntry, type Telling } from './project.ts';

/** Most calls make two or three events. */
const EVENTS_PER_ENTRY = 4;

type Needs = Pick<Parts, 'bus' | 'db' | 'reader'>;

/** Of a call's events, only the first is an entry. Of the journal, only the model's turns are. */
function isTold(event: EvidenceEvent): boolean {
  if (isProposal(event)) return event.type === 'effect.parked' || event.payloadAt === undefined;
  return event.type === 'run.journalled' ? event.kind === 'turn' : event.type !== 'effect.settled';
}

/** The entries of as many of these events as there is room for, with `undefined` for an event that makes none. */
async function entriesOf(
  { db, reader }: Needs,
  telling: Telling,
  events: EvidenceEvent[],
): Promise<(TimelineEntry | undefined)[]> {
  const rows = await db.query<{ effect: EffectRow; approval: ApprovalRow | null }>(
    telling.viewer.tenant,
    `select effect.doc as effect, (select doc from gateway.approvals where id = effect.approval_id) as approval
     from unnest($1::text[]) as wanted(id), lateral (
       select doc, doc->>'approvalId' as approval_id from gateway.effects where id = wanted.id collate "C" limit 1
     ) as effect`,
    [events.flatMap((event) => (isProposal(event) && event.effectId) || [])],
  );
  const byId = new Map(rows.map((row) => [row.effect.id, row]));
  const occasions = events.map((event) => {
    const row = isProposal(event) ? byId.get(event.effectId ?? '') : undefined;
    return { event, effect: row?.effect, approval: row?.approval ?? undefined };
  });
  const payloads = reader.stored(
    telling.viewer,
    occasions.map((occasion) => contentSeqOf(telling, occasion)),
  );

  const entries: (TimelineEntry | undefined)[] = [];
  let characters = 0;
  for await (const payload of payloads) {
    entries.push(projectEntry(telling, { ...(occasions[entries.length] as (typeof occasions)[number]), payload }));
    characters += typeof payload === 'object' ? payload.text.length : 0;
    if (characters > timelineLimits.characters) break;
  }
  return entries;
}

export async function readEntry(needs: Needs, telling: Telling, seq: number): Promise<TimelineEntry | undefined> {
  const query = { tenant: telling.viewer.tenant, filter: { runId: telling.run.id }, start: seq, limit: 1 };
  const events = (await needs.bus.call('evidence.events', query)).entries
    .map(({ line }): EvidenceEvent => JSON.parse(line))
    .filter((event) => event.seq === seq && (isProposal(event) || isTold(event)));
  return (await entriesOf(needs, telling, events))[0];
}

export async function readPage(
  needs: Needs,
  telling: Telling,
  { limit, cursor, denied }: { limit: number; cursor?: string; denied?: boolean },
): Promise<PageOf<TimelineEntry>> {
  const { viewer, run } = telling;
  const looked = Math.min(EVENTS_PER_ENTRY * limit, timelineLimits.events);
  const [{ entries: lines }, children] = await Promise.all([
    needs.bus.call('evidence.events', {
      tenant: viewer.tenant,
      filter: { runId: run.id, type: denied ? 'effect.denied' : undefined },
      start: run.seq,
      end: cursor === undefined ? undefined : Number(cursor),
      newestFirst: true,
      limit: looked,
    }),
    denied ? [] : needs.reader.list(viewer, 'runs', { parentId: run.id, cursor, limit: limit + 1 }),
  ]);
  const told = lines.map(({ line }): EvidenceEvent => JSON.parse(line)).filter((event) => denied || isTold(event));
  const entries = await entriesOf(needs, telling, told.slice(0, limit));

  // Below this, not every event has been looked at.
  const unseen = lines.length < looked ? 0 : (lines.at(-1)?.seq ?? 0);
  const floor = entries.length < told.length ? (told[entries.length - 1]?.seq ?? 0) : unseen;
  const found = [...entries.filter((entry) => entry !== undefined), ...children.map(({ row }) => projectChild(row))]
    .filter(({ seq }) => seq >= floor)
    .sort((one, other) => other.seq - one.seq);
  const next = found.length > limit ? (found[limit - 1]?.seq ?? 0) : floor;
  return { items: found.slice(0, limit), nextCursor: next > run.seq ? `${next}` : null };
}
