// The covenant's versions, as the ledger has them.
import { PRESET_ID, type Rule } from '#contracts/covenant';
import type { EventOf } from '#contracts/events';
import type { CovenantChange, CovenantVersion } from '#contracts/operations/covenant-versions';
import type { Bus } from '#infra/bus/bus';
import type { Caller } from '../access/credential.ts';
import type { Terms } from '../gate/restrictions.ts';
import { eventPages } from '../ledger/export.ts';
import type { Reader } from '../state/reader.ts';
import { configurationOf } from './configuration.ts';

type Change = CovenantChange & { seq: number };

/** Oldest first. */
export async function covenantChanges(bus: Bus, tenant: string): Promise<Change[]> {
  const changes: Change[] = [];
  for await (const entries of eventPages(bus, { tenant, filter: { type: 'covenant.changed' } })) {
    for (const { line } of entries) {
      const { seq, covenantVersion, actor, time }: EventOf<'covenant.changed'> = JSON.parse(line);
      changes.push({ seq, version: covenantVersion, actor, time });
    }
  }
  return changes;
}

export function presetRulesIn({ rules = [] }: Pick<Terms, 'rules'>): Rule[] {
  return rules.filter(({ id }) => id?.startsWith(PRESET_ID));
}

export async function covenantAt(reader: Reader, caller: Caller, { seq, ...change }: Change): Promise<CovenantVersion> {
  // `storeFile` records a file just before the covenant that it changes. Only the file has it as it was written.
  const { file, modules = [] } = await caller.step((state) => configurationOf(state, seq - 1));
  const { value: payload } = await reader.payloads(caller, [seq]).next();
  const terms: Terms = JSON.parse(payload?.text as string);
  return {
    ...change,
    covenant: file.covenant ?? {},
    presetRules: presetRulesIn(terms),
    template: terms.template,
    modules,
  };
}
