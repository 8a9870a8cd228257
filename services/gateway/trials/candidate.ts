import type { Candidate } from '#contracts/operations/covenant';
import { invalid } from '#contracts/problems';
import type { Caller } from '../access/credential.ts';
import type { Parts } from '../parts.ts';
import { Draft } from '../state/draft.ts';
import { amendCovenant } from '../tenants/amend.ts';
import { applyConfiguration } from '../tenants/apply.ts';
import { configurationOf } from '../tenants/configuration.ts';

/** A draft of the caller's tenant, as it would be with this file applied, or this covenant saved. */
export async function draftWith({ db, applier }: Parts, caller: Caller, { file, covenant }: Candidate): Promise<Draft> {
  if (file && covenant) throw invalid([{ path: ['covenant'], message: 'cannot go with file' }]);
  const draft = await Draft.of(db, caller);
  if (covenant) await draft.keep((state) => amendCovenant(state, caller.subject, covenant));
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
