// Reads back what a hosted run has done, in bulk: for a worker that takes it over, or that continues its conversation.
import { type Called, type Entry, type History, workLimits } from '#contracts/cognition';
import type { EventOf } from '#contracts/events';
import type { Caller } from '../access/credential.ts';
import { type Answer, decodeAnswer } from '../effects/outcome-payload.ts';
import type { Parts } from '../parts.ts';
import type { EffectRow, RunRow } from '../state/rows.ts';

const PAGE_EVENTS = 5000;

type Needs = Pick<Parts, 'bus' | 'db' | 'reader'>;
type Keyed = Pick<Caller, 'tenant' | 'key'>;

/** What a worker is told of an effect, unless it is still parked or in flight. */
export function calledOf({ id: effectId, state, denial }: EffectRow, answer: Answer | undefined): Called | undefined {
  if (denial) return { state: 'DENIED', code: denial.code, reason: denial.reason, control: denial.control };
  if (state === 'AWAITING_APPROVAL' || state === 'ADMITTED' || state === 'DENIED') return undefined;
  return { state, effectId, result: answer?.result, error: state === 'SUCCEEDED' ? undefined : answer?.error };
}

async function entriesOf({ bus, reader }: Needs, keyed: Keyed, run: RunRow, kinds?: string[]): Promise<Entry[]> {
  const events: EventOf<'run.journalled'>[] = [];
  const query = { tenant: keyed.tenant, filter: { runId: run.id, type: 'run.journalled' }, limit: PAGE_EVENTS };
  while (events.length < (run.hosted?.entries ?? 0)) {
    const { entries } = await bus.call('evidence.events', { ...query, start: (events.at(-1)?.seq ?? run.seq) + 1 });
    if (entries.length === 0) throw new Error(`The ledger lacks part of the journal of ${run.id}.`);
    events.push(...entries.map(({ line }) => JSON.parse(line)));
  }

  const wanted = events.filter(({ kind }) => kinds?.includes(kind) ?? true);
  const payloads = reader.payloads(
    keyed,
    wanted.map(({ seq }) => seq),
  );
  const entries: Entry[] = [];
  for (const { kind, figures } of wanted) {
    const { value: payload } = await payloads.next();
    if (!payload) throw new Error(`The journal of ${run.id} has been erased.`);
    entries.push({ ...JSON.parse(payload.text), kind, figures });
  }
  return entries;
}

async function effectsOf({ db, reader }: Needs, keyed: Keyed, run: RunRow, room: Room): Promise<History['effects']> {
  const rows = await db.query<{ doc: EffectRow }>(
    keyed.tenant,
    'select doc from gateway.effects where run_id = $1 order by seq',
    [run.id],
  );
  const payloads = reader.payloads(
    keyed,
    rows.map(({ doc }) => doc.outcomeSeq),
  );
  const effects: History['effects'] = [];
  for (const { doc: effect } of rows) {
    const payload = room.bytes > 0 ? (await payloads.next()).value : undefined;
    room.bytes -= payload?.text.length ?? 0;
    const called = room.bytes > 0 ? calledOf(effect, payload && decodeAnswer(payload.text)) : undefined;
    effects.push({ id: effect.id, called });
  }
  return effects;
}

/** How many more bytes of results may be read. */
interface Room {
  bytes: number;
}

/** The history of each of these runs. The room for results goes to the first of them first. */
export async function historiesOf(needs: Needs, keyed: Keyed, runs: RunRow[], kinds?: string[]): Promise<History[]> {
  const room = { bytes: workLimits.historyBytes };
  const histories: History[] = [];
  for (const run of runs) {
    const [entries, effects] = await Promise.all([
      entriesOf(needs, keyed, run, kinds),
      effectsOf(needs, keyed, run, room),
    ]);
    histories.push({ entries, effects });
  }
  return histories;
}
