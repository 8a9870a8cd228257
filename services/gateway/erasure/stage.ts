// What the stages of an erasure have in common.
import type { Removed } from '#contracts/erasure';
import type { Erased } from '#contracts/memory';
import type { Parts } from '../parts.ts';
import type { TenantState } from '../state/tenant-state.ts';

export const WAIT_FOR_RUNS_MS = 250;
export const patiently = { timeoutMs: 60_000 };

export interface ErasureRow {
  id: string;
  /** Its `erasure.requested` event. */
  seq: number;
  owner?: string;
  /** A keyed hash. */
  subject?: string;
  actor: string;
  requestedAt: number;
  finishedAt?: number;
  /** The index of the stage that it has reached, and the first `seq` that the stage has yet to look at. */
  stage: number;
  cursor: number;
  removed: Removed;
}

export interface Job extends Pick<Parts, 'bus' | 'db' | 'lanes' | 'reader' | 'dispatcher'> {
  tenant: string;
  key: TenantState['key'];
  cursor: number;
  /** The `seq` of the event that asked for the erasure, and the ledger's size when this slice began. */
  askedAt: number;
  size: number;
  /** The owner or the subject, as it was given. */
  name: string;
  /** A stage adds to this as it goes. */
  removed: Removed;
}

/** Where a stage goes on from, perhaps after a pause. Nothing once it is done. */
export type Onward = { cursor: number; pauseMs?: number } | undefined;

export interface Stage {
  name: string;
  /** Does a bounded part of the stage. It must be safe to repeat. */
  advance(job: Job): Promise<Onward>;
}

/** For a stage that reads rows in order, `limit` at a time. */
export function after(rows: { seq: number }[], limit: number): Onward {
  const last = rows[limit - 1];
  return last && { cursor: last.seq + 1 };
}

export function memoriesStage(of: (name: string) => Erased): Stage {
  return {
    name: 'memories',
    async advance({ bus, tenant, name, removed }) {
      const { erased, done } = await bus.call('memory.erase', { tenant, of: of(name) }, patiently);
      removed.memories += erased;
      return done ? undefined : { cursor: 0 };
    },
  };
}
