// Erasing a person is due work. Its row says how far it has come, and every slice is safe to repeat, so any gateway can
// carry it on after a crash at any point.
import { randomBytes } from 'node:crypto';
import { erasureLimits, type Removed } from '#contracts/erasure';
import { Problem } from '#contracts/problems';
import { removeAddresses } from '../notices/recipients.ts';
import type { Parts } from '../parts.ts';
import { newPayload } from '../state/payload.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { subjectHashOf } from '../tenants/configuration.ts';
import { ownerStages, releaseOwner } from './owner.ts';
import { forgetErased } from './payloads.ts';
import type { ErasureRow, Onward, Stage } from './stage.ts';
import { subjectStages } from './subject.ts';

/** Begins the id of an erasure, which is also its id in the table of due work. */
export const ERASURE = 'era_';

export function newErasureId(): string {
  return ERASURE + randomBytes(12).toString('hex');
}

/** None once it is done. */
export function stageOf({ owner, stage }: ErasureRow): Stage | undefined {
  return (owner === undefined ? subjectStages : ownerStages)[stage];
}

/** An owner who is already being erased has gained nothing since, so that erasure is the answer. */
export function beginErasure(
  state: TenantState,
  id: string,
  actor: string,
  { owner, subject: name }: { owner?: string; subject?: string },
): ErasureRow {
  const { erasing = [] } = state.head;
  const running = erasing.find((other) => owner !== undefined && other.owner === owner);
  if (running) return state.tables.erasures.get(running.id);
  if (erasing.length >= erasureLimits.runningPerTenant) {
    throw new Problem('overloaded', `${erasing.length} erasures are already running.`, { retryAfterSeconds: 5 });
  }

  const subject = name === undefined ? undefined : subjectHashOf(state, name);
  const payload = name === undefined ? undefined : newPayload(JSON.stringify({ name }));
  const seq = state.record(
    { type: 'erasure.requested', erasureId: id, actor, owner, subject, payloadHash: payload?.hash },
    payload,
  );
  if (owner !== undefined) removeAddresses(state, owner, () => true, actor);
  state.updateHead({ erasing: [...erasing, { id, owner }] });
  state.tables.due.put({ id, at: state.now });
  const start = { stage: 0, cursor: 0, removed: { payloads: 0, memories: 0 } };
  return state.tables.erasures.put({ id, seq, owner, subject, actor, requestedAt: state.now, ...start });
}

function complete(state: TenantState, { id, owner, subject, removed }: ErasureRow): void {
  if (owner !== undefined) releaseOwner(state, owner);
  const erasing = state.head.erasing?.filter((other) => other.id !== id);
  state.updateHead({ erasing: erasing?.length ? erasing : undefined });
  state.record({ type: 'erasure.completed', erasureId: id, owner, subject, removed });
  state.tables.erasures.update(id, { finishedAt: state.now });
}

/** Of two gateways that did the same slice, only the first moves the erasure on. */
function noteSlice(state: TenantState, from: ErasureRow, onward: Onward, removed: Removed): void {
  const { erasures } = state.tables;
  const current = erasures.get(from.id);
  if (current.finishedAt !== undefined) return;
  const isFirst = current.stage === from.stage && current.cursor === from.cursor;
  const next = erasures.update(from.id, {
    ...(isFirst && (onward ? { cursor: onward.cursor } : { stage: from.stage + 1, cursor: 0 })),
    removed: {
      payloads: current.removed.payloads + removed.payloads,
      memories: current.removed.memories + removed.memories,
    },
  });
  if (!stageOf(next)) complete(state, next);
  // At the end in any case, since a slice that was cut short may have erased without saying so.
  if (removed.payloads > 0 || !stageOf(next)) forgetErased(state);
}

/** Does one slice. Answers how soon to go on, or nothing once the erasure is done. */
export async function continueErasure(needs: Parts, tenant: string, id: string): Promise<number | undefined> {
  const { lanes } = needs;
  const found = await lanes.run(tenant, (state) => {
    const erasure = state.isLive ? state.tables.erasures.get(id) : undefined;
    const stage = erasure && stageOf(erasure);
    if (!erasure || !stage) return undefined;
    // A subject's name is gone only in the last stage, which does not need it.
    const name = erasure.owner ?? state.findDocument(erasure.seq, ({ text }) => JSON.parse(text))?.name;
    return { erasure, stage, name, key: state.key, size: state.head.size };
  });
  if (!found) return undefined;

  const { erasure, stage, ...known } = found;
  const removed = { payloads: 0, memories: 0 };
  const job = { ...needs, ...known, tenant, cursor: erasure.cursor, askedAt: erasure.seq, removed };
  const onward = await stage.advance(job);
  await lanes.run(tenant, (state) => noteSlice(state, erasure, onward, removed));
  return onward?.pauseMs ?? 0;
}
