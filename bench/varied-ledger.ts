// A made-up ledger with values both rare and common, for searches and figures. It tells no story that would verify.
import { sha256 } from '#contracts/json';
import { Random } from '../drill/random.ts';

export interface Plan {
  firstSeq: number;
  count: number;
  startMs: number;
  /** About how long the ledger lasts. */
  spanMs: number;
  /** A third of all calls are in this run, and none of those is a refund. */
  longRunId: string;
  /** Only the first call is in this one. */
  shortRunId: string;
}

export const FREQUENT_SUBJECT = sha256('frequent');
const EVENTS_PER_CALL = 2.3;
const TOOLS = [
  'shop.order',
  'shop.order',
  'shop.order',
  'model.generate',
  'model.generate',
  'shop.refund',
  'crm.get_customer',
];

type Unplaced = Record<string, unknown>;

/** Each event of one call, with the milliseconds since the one before it. */
function callEvents(random: Random, call: number, plan: Plan): [afterMs: number, Unplaced][] {
  const isLong = call > 0 && call % 3 === 0;
  const runId = call === 0 ? plan.shortRunId : isLong ? plan.longRunId : `run_${call >> 4}`;
  const usual = random.chance(3) ? `tool.rare_${random.between(0, 99)}` : random.pick(TOOLS);
  const tool = call === 0 ? 'shop.close' : isLong && usual === 'shop.refund' ? 'shop.order' : usual;
  const owner = call === 0 ? 'zoë' : isLong ? 'ana' : `person-${(call >> 4) % 200}`;
  const subject = call % 4 === 0 ? FREQUENT_SUBJECT : call % 4 === 1 ? sha256(`customer-${call % 50_001}`) : undefined;
  const hash = sha256(`${call}`);
  const effect = { runId, effectId: `eff_${hash.slice(0, 32)}`, tool, subject, payloadHash: hash };
  const decision = { ...effect, owner, actor: `sluice:agent/${runId}`, rule: tool.split('.')[0], covenantVersion: 1 };
  const events: [number, Unplaced][] = [];

  if (call % 16 === 1) events.push([0, { type: 'run.opened', runId, actor: owner, owner, kind: 'opened' }]);
  if (call > 0 && random.chance(6)) {
    return [...events, [0, { type: 'effect.denied', ...decision, control: random.pick([3, 4, 4, 4, 6]) }]];
  }
  const approvers = tool === 'shop.refund' ? [random.pick(['ben', 'cleo'])] : undefined;
  if (approvers) {
    const approval = { runId, subject, approvalId: `apr_${call}` };
    const type = random.chance(85) ? 'approval.granted' : 'approval.rejected';
    events.push([0, { type: 'effect.parked', ...decision, ...approval }]);
    events.push([random.between(40, 300) ** 2, { type, ...approval, actor: approvers[0] }]);
    if (type === 'approval.rejected') return events;
  }
  const state = random.chance(96) ? 'SUCCEEDED' : random.chance(95) ? 'FAILED' : 'UNKNOWN';
  const tokens = random.between(100, 9000);
  const cost = tool === 'model.generate' ? { tokens, money: (3 * tokens) / 1e6 } : undefined;
  events.push([0, { type: 'effect.admitted', ...decision, toolHash: hash, approvers }]);
  events.push([random.between(5, cost ? 60 : 20) ** 2, { type: 'effect.settled', ...effect, state, cost }]);
  return events;
}

export function* variedLedger(plan: Plan): Generator<string> {
  const { firstSeq, count, startMs, spanMs } = plan;
  const random = new Random('ledger');
  let [seq, ms] = [firstSeq, startMs];
  for (let call = 0; ; call++) {
    ms = Math.max(ms, startMs + Math.floor((call * EVENTS_PER_CALL * spanMs) / count));
    for (const [afterMs, event] of callEvents(random, call, plan)) {
      if (seq === firstSeq + count) return;
      ms += afterMs;
      yield JSON.stringify({ ...event, seq: seq++, time: new Date(ms).toISOString() });
    }
  }
}
