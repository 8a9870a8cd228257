import { type Simulation, trialLimits } from '#contracts/covenant-tools';
import type { EventFilter } from '#contracts/ledger';
import { describeField } from '#contracts/problems';
import type { Caller } from '../access/credential.ts';
import type { Parts } from '../parts.ts';
import type { Draft } from '../state/draft.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { catalogOf } from '../tenants/catalog.ts';
import { configurationOf, connectorNamesOf } from '../tenants/configuration.ts';
import { likelyMisspellings } from '../tenants/misspellings.ts';
import { history } from './history.ts';
import { Replay } from './replay.ts';

function misspellingsIn(state: TenantState): string[] {
  const catalogs = new Map(connectorNamesOf(state).map((name) => [name, catalogOf(state, name)]));
  return likelyMisspellings(configurationOf(state).file, catalogs).map(describeField);
}

/** What would have gone otherwise in that period, had the draft's configuration been in force. */
export async function simulate(parts: Parts, caller: Caller, draft: Draft, period: EventFilter): Promise<Simulation> {
  const replay = new Replay(draft, parts.outside);
  const kinds = new Map<string, Simulation['kinds'][number]>();
  const changes: Simulation['changes'] = [];
  const counts = { replayed: 0, changed: 0, skipped: 0 };
  let stoppedAt: string | undefined;

  for await (const happenings of history(parts, caller, period)) {
    if (counts.replayed + counts.skipped >= trialLimits.simulatedCalls) stoppedAt = happenings[0]?.event.time;
    if (stoppedAt) break;
    for await (const [{ event, was }, ruling] of replay.rule(happenings)) {
      counts[ruling ? 'replayed' : 'skipped'] += 1;
      if (!ruling || ruling.verdict === was) continue;

      const { seq, time, runId, effectId, tool } = event;
      const change = { tool, was, becomes: ruling.verdict, rule: ruling.rule };
      const key = JSON.stringify(change);
      kinds.set(key, { ...change, count: (kinds.get(key)?.count ?? 0) + 1 });
      counts.changed += 1;
      if (changes.length < trialLimits.listedChanges) {
        changes.push({ seq, time, runId, effectId, ...change, reason: ruling.reason });
      }
    }
  }
  return {
    ...counts,
    stoppedAt,
    kinds: [...kinds.values()].sort((a, b) => b.count - a.count),
    changes,
    warnings: [
      ...(await draft.keep(misspellingsIn)),
      ...[...replay.ungathered].map(
        (fact) => `No rule asked about ${fact} at the time, so it is unknown here, which never satisfies an allow.`,
      ),
    ],
  };
}
