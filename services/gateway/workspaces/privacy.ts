import { canonical } from '#contracts/json';
import type { RunRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

function markOf(state: TenantState, owner: string, project: string): string {
  return state.key.hash('subjects', canonical([owner, project]));
}

/**
 * Whether a run is private once its project is taken into account. What one run knows it can leave there for the next,
 * so a private run marks its project, before it can write what it has read, and the mark passes to every run in it.
 */
export function sharePrivacy(state: TenantState, { owner, project }: RunRow, isPrivate: boolean): boolean {
  if (project === undefined) return isPrivate;
  const id = markOf(state, owner, project);
  if (state.tables.projects.find(id)) return true;
  if (isPrivate) state.tables.projects.put({ id });
  return isPrivate;
}

/** For a project that is erased with its owner, so that another of the same name starts unmarked. */
export function forgetPrivacy(state: TenantState, owner: string, project: string): void {
  state.tables.projects.delete(markOf(state, owner, project));
}
