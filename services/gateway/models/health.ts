// Each model's health, as its real calls have found it. It is kept on the connector's row, which every call has read
// already, and starts afresh when the models change.
import type { Outcome } from '#contracts/dispatch';
import type { TenantState } from '../state/tenant-state.ts';

/** While a model keeps failing, its last failure is noted this seldom. */
const NOTE_EVERY_MS = 60_000;

export interface ModelHealth {
  name: string;
  health: NonNullable<Outcome['health']>;
  since: number;
  /** The error may quote a request, so only the number of its event is here. */
  failure?: { at: number; outcomeSeq: number };
}

export function healthOf(state: TenantState): ModelHealth[] {
  return state.tables.connectors.find('model')?.health ?? [];
}

export function noteHealth(state: TenantState, { health, usage: { model: name } }: Outcome, outcomeSeq: number): void {
  if (!health || !name) return;
  const all = healthOf(state);
  const before = all.find((model) => model.name === name);
  const isSame = before?.health === health;
  if (isSame && (health === 'healthy' || state.now < (before.failure?.at ?? 0) + NOTE_EVERY_MS)) return;
  const failure = health === 'failing' ? { at: state.now, outcomeSeq } : before?.failure;
  const now = { name, health, since: isSame ? before.since : state.now, failure };
  state.tables.connectors.update('model', { health: [...all.filter((model) => model !== before), now] });
}
