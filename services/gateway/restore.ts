import type { TenantState } from './state/tenant-state.ts';

/** True if it has dealt with this piece of due work, so that ordinary tending must not. */
export function finishRestore(_state: TenantState, _runId: string): boolean {
  return false;
}
