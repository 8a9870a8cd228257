import type { RunCheck } from '#contracts/checks';
import type { Task } from '#contracts/cognition';
import type { Capability } from '#contracts/covenant';
import type { JsonObject } from '#contracts/json';
import { type Restrictions, restrictionsOfCapability } from '../gate/restrictions.ts';
import { unerased } from '../state/payload.ts';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** What a run was opened with. It is the payload of `run.opened`, and never changes. */
export interface Brief extends Capability {
  request: string;
  /** Whether a person wrote the request. */
  vouched: boolean;
  context?: JsonObject;
  /** All that its opener may ever use, if that is a guest. */
  guestTools?: string[];
  task?: Task;
  /** Those that its opener declared, and the only connectors that they may use if its opener's token was limited. */
  checks?: RunCheck[];
  connectors?: string[];
  /** It is a system run for a check in the tenant's file. */
  defined?: boolean;
}

export function briefOf(state: TenantState, run: RunRow): Brief & { restrictions: Restrictions } {
  return unerased(findBrief(state, run));
}

/** None if it was erased. */
export function findBrief(state: TenantState, run: RunRow): (Brief & { restrictions: Restrictions }) | undefined {
  return state.findDocument(run.seq, ({ text }) => {
    const brief: Brief = JSON.parse(text);
    return { ...brief, restrictions: restrictionsOfCapability(brief, run.id) };
  });
}
