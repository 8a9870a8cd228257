// Sets the upstream's own log against the ledgers, the clients' answers and the meters.
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { EvidenceEvent } from '#contracts/events';
import type { Client } from '../clients/sdk/client.ts';
import { verifyEvidence } from '../services/evidence/verify/index.ts';
import { ASK_ABOVE, INSTALMENTS, type Tenant } from './tenant.ts';
import { type Attempted, RUN_CAP, type Traffic } from './traffic.ts';
import type { Received } from './upstream.ts';

/** What the ledgers say in the end. */
interface Story {
  unsound: string[];
  /** By effect id. */
  admitted: Map<string, { runId: string; state: string; afterCancel: boolean }>;
  parked: Map<string, 'PENDING' | 'APPROVED' | 'REJECTED'>;
  /** By run id. */
  sealed: Map<string, string>;
}

async function readLedgers(tenants: Tenant[]): Promise<Story> {
  const story: Story = { unsound: [], admitted: new Map(), parked: new Map(), sealed: new Map() };
  const cancelled = new Set<string>();
  for (const { name, admins } of tenants) {
    const [admin] = admins as [Client];
    const text = await (await admin.send('exportEvidence')).text();
    const verdict = await verifyEvidence(Readable.from([Buffer.from(text)]), await admin.call('getCheckpoint'));
    if (!verdict.sound) story.unsound.push(`${name}: ${verdict.fault}`);

    for (const event of text
      .trimEnd()
      .split('\n')
      .slice(1)
      .map((line): EvidenceEvent => JSON.parse(line))) {
      if (event.type === 'run.cancel_requested') cancelled.add(event.runId);
      if (event.type === 'run.sealed') story.sealed.set(event.runId, event.state);
      if (event.type === 'effect.parked') story.parked.set(event.effectId, 'PENDING');
      if (event.type === 'approval.granted') story.parked.set(event.effectId, 'APPROVED');
      if (event.type === 'approval.rejected') story.parked.set(event.effectId, 'REJECTED');
      if (event.type === 'effect.admitted') {
        story.admitted.set(event.effectId, {
          runId: event.runId,
          state: 'ADMITTED',
          afterCancel: cancelled.has(event.runId),
        });
      }
      if (event.type === 'effect.settled' || event.type === 'effect.resolved') {
        Object.assign(story.admitted.get(event.effectId) ?? {}, { state: event.state });
      }
    }
  }
  return story;
}

/** Leases have to lapse before the last runs can seal. */
async function untilSealed(tenants: Tenant[], { attempted }: Traffic): Promise<Story> {
  for (const deadline = Date.now() + 40_000; ; await sleep(2000)) {
    const story = await readLedgers(tenants);
    if (attempted.every(({ runId }) => story.sealed.has(runId)) || Date.now() > deadline) return story;
  }
}

/** What a client was told must still be true at the end. */
function isLost({ effect, decided }: Attempted, received: Received | undefined, story: Story): boolean {
  if (!effect) return false;
  const { state } = story.admitted.get(effect.id) ?? {};
  if (decided && story.parked.get(effect.id) !== decided) return true;
  if (effect.state === 'AWAITING_APPROVAL') return !story.parked.has(effect.id);
  if (effect.state === 'ADMITTED' || effect.state === 'UNKNOWN') return state === undefined;
  return state !== effect.state || (state === 'SUCCEEDED' && !received);
}

async function usedByRun(databaseUrl: string): Promise<Map<string, number>> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  const { rows } = await client
    .query(`select split_part(id, '/', 2) as run, (doc->>'used')::float8 as used from gateway.meters`)
    .finally(() => client.end());
  return new Map(rows.map(({ run, used }) => [run, used]));
}

/**
 * A denial does not use up a key, so a copy of the request that was still on its way may be admitted once a limit has
 * room again. That makes the denial old, not false. It is false if the ledger does not put it before the admission.
 */
async function wasDeniedFirst(tenants: Tenant[], { tenant, runId, payment }: Attempted): Promise<boolean> {
  const admin = tenants.find(({ name }) => name === tenant)?.admins[0] as Client;
  const excerpt = await (await admin.send('exportEvidence', { query: { runId, disclose: true } })).text();
  const verdicts = excerpt
    .split('\n')
    .filter((line) => line.includes(`${payment.name}\\"`))
    .flatMap((line) => /effect\.(denied|admitted|parked)/.exec(line)?.[1] ?? []);
  return verdicts[0] === 'denied' && verdicts.at(-1) !== 'denied';
}

function sumBy<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  amountOf: (item: Item) => number,
): Map<string, number> {
  const sums = new Map<string, number>();
  for (const item of items) sums.set(keyOf(item), (sums.get(keyOf(item)) ?? 0) + amountOf(item));
  return sums;
}

export interface Judgement {
  /** For each thing that must never happen, the times that it did. */
  breaches: Record<string, string[]>;
  states: Record<string, number>;
}

export async function judge(
  tenants: Tenant[],
  traffic: Traffic,
  log: Received[],
  databaseUrl: string,
): Promise<Judgement> {
  const story = await untilSealed(tenants, traffic);
  const { attempted, cancelled, hosted } = traffic;
  const attempts = new Map(attempted.map((attempt) => [attempt.payment.name, attempt]));
  const receipts = new Map(log.map((received) => [received.name, received]));
  const paid = log.filter(({ name, answer }) => attempts.has(name) && answer !== 'refuse');
  const stateOf = (effectId: string | undefined): string | undefined => story.admitted.get(effectId ?? '')?.state;

  const effectOf = ({ effect, payment }: Attempted): string | undefined =>
    effect?.id ?? receipts.get(payment.name)?.effectId;
  const deniedFalsely = new Set<string>();
  for (const attempt of attempted.filter(({ denial, payment }) => denial && receipts.has(payment.name))) {
    if (!(await wasDeniedFirst(tenants, attempt))) deniedFalsely.add(attempt.payment.name);
  }

  const owing = attempted.filter((attempt) => ['SUCCEEDED', 'UNKNOWN'].includes(`${stateOf(effectOf(attempt))}`));
  const owed = sumBy(
    owing,
    ({ runId }) => runId,
    ({ payment }) => payment.amount,
  );
  const used = await usedByRun(databaseUrl);
  const runIds = [...new Set(attempted.map(({ runId }) => runId))];
  const spent = sumBy(
    paid,
    ({ name }) => `${attempts.get(name)?.runId}`,
    ({ amount }) => amount,
  );
  const names = (items: ({ name: string } | Attempted)[]): string[] =>
    items.map((item) => ('name' in item ? item.name : item.payment.name));

  return {
    states: Object.fromEntries(
      sumBy(
        attempted,
        ({ effect }) => stateOf(effect?.id) ?? 'DENIED',
        () => 1,
      ),
    ),
    breaches: {
      duplicates: names(log.filter((received) => receipts.get(received.name) !== received)),
      'effects without an admission': names(log.filter(({ effectId }) => !story.admitted.has(effectId))),
      'effects without their approval': names(
        log.filter(({ effectId, amount }) => amount > ASK_ABOVE && story.parked.get(effectId) !== 'APPROVED'),
      ),
      'admitted after a cancel': [
        ...names(log.filter(({ name }) => attempts.get(name)?.afterCancel)),
        ...[...story.admitted].filter(([, { afterCancel }]) => afterCancel).map(([effectId]) => effectId),
      ],
      overspent: runIds.filter((runId) => (spent.get(runId) ?? 0) > RUN_CAP),
      'acknowledged and lost': [
        ...names(attempted.filter((attempt) => isLost(attempt, receipts.get(attempt.payment.name), story))),
        ...[...cancelled].filter((runId) => story.sealed.get(runId) !== 'CANCELLED'),
      ],
      'made, though called FAILED or denied': names(
        paid.filter(({ name, effectId }) => stateOf(effectId) === 'FAILED' || deniedFalsely.has(name)),
      ),
      'reservations held by no SUCCEEDED or UNKNOWN effect': runIds.filter(
        (runId) => (used.get(runId) ?? 0) !== (owed.get(runId) ?? 0),
      ),
      'runs that never sealed': runIds.filter((runId) => !story.sealed.has(runId)),
      // One may fail, since a payment in flight is lost with its executor.
      'hosted runs that never ended, or completed with a payment missing': [...hosted]
        .filter(([name, state]) => {
          const made = log.filter((received) => received.name.startsWith(`${name}-`)).length;
          return state !== 'FAILED' && (state !== 'COMPLETED' || made < INSTALMENTS);
        })
        .map(([name]) => name),
      'ledgers that do not verify': story.unsound,
    },
  };
}
