import { invalid } from '#contracts/problems';
import type { TenantFile } from '#contracts/tenant-file';
import type { Caller } from '../access/credential.ts';
import type { Parts } from '../parts.ts';
import { Draft } from '../state/draft.ts';
import { applyConfiguration } from '../tenants/apply.ts';
import { configurationOf } from '../tenants/configuration.ts';

/** A draft of the caller's tenant, as it would be with this file applied. */
export async function draftWith({ db, applier }: Parts, caller: Caller, file: TenantFile | undefined): Promise<Draft> {
  const draft = await Draft.of(db, caller);
  if (!file) return draft;
  if (file.tenant !== caller.tenant) throw invalid([{ path: ['tenant'], message: `must be ${caller.tenant}` }]);

  const live = await draft.keep(configurationOf);
  // An auditor is not shown the connectors, and so cannot send them back.
  const whole = { connectors: live.file.connectors, ...file };
  // With the same reach, an unchanged connector keeps the tools that it has listed. A draft itself reaches nothing.
  const { configuration, described } = await applier.prepare(whole, live.reach);
  await draft.keep((state) => applyConfiguration(state, caller.subject, configuration, described));
  return draft;
}
