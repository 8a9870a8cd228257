// A tenant's file and covenant. Every version of each is kept, as the payload of the event that brought it in.
import type { Covenant } from '#contracts/covenant';
import type { Reach } from '#contracts/dispatch';
import { digestOf } from '#contracts/json';
import type { TenantFile } from '#contracts/tenant-file';
import { type Restrictions, restrictionsOfCovenant } from '../gate/restrictions.ts';
import type { TenantState } from '../state/tenant-state.ts';

export interface Configuration {
  file: TenantFile;
  reach: Reach;
}

export function configurationOf(state: TenantState): Configuration {
  return state.document(state.head.fileSeq, ({ text }) => JSON.parse(text));
}

export function connectorNamesOf(state: TenantState): string[] {
  return state.tables.connectors.getAll(Object.keys(configurationOf(state).file.connectors ?? {})).map(({ id }) => id);
}

export function covenantOf(state: TenantState): { digest: string; restrictions: Restrictions } {
  return state.document(state.head.covenantSeq, ({ text }) => {
    const covenant: Covenant = JSON.parse(text);
    return { digest: digestOf(covenant), restrictions: restrictionsOfCovenant(covenant) };
  });
}

/** How events name whom a call is about. Case and spacing are set aside, so that an auditor's search finds them all. */
export function subjectHashOf(state: TenantState, subject: string): string {
  return state.key.hash('subjects', subject.normalize().trim().toLowerCase());
}
