import type { EventFilter } from '#contracts/ledger';
import type { InputOf } from '#contracts/operations';
import { notFound } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import type { Authority } from '../access/authority.ts';
import type { Caller } from '../access/credential.ts';
import { exportBundle, exportExcerpt } from '../ledger/export.ts';
import { followRun } from '../ledger/follow.ts';
import { periodOf } from '../ledger/period.ts';
import type { Lanes } from '../state/lanes.ts';
import type { Reader } from '../state/reader.ts';
import { subjectHashOf } from '../tenants/configuration.ts';
import type { Handlers } from './handler.ts';
import { DEFAULT_PAGE_ITEMS } from './paging.ts';
import { visibleRun } from './runs.ts';

interface Needs {
  bus: Bus;
  lanes: Lanes;
  reader: Reader;
  authority: Authority;
  stopping: AbortSignal;
}

export function evidenceOperations({ bus, lanes, reader, authority, stopping }: Needs) {
  function filterOf(
    caller: Caller,
    { runId, subject, from, to }: InputOf<'exportEvidence'>['query'],
  ): Promise<EventFilter> {
    const period = periodOf({ from, to });
    return caller.step((state) => ({
      runId: runId && visibleRun(state, caller, runId).id,
      subject: subject && subjectHashOf(state, subject),
      ...period,
    }));
  }

  return {
    getCheckpoint: ({ tenant }) => bus.call('evidence.checkpoint', { tenant }),
    proveConsistency: ({ tenant }, { query }) => bus.call('evidence.consistency', { tenant, ...query }),

    async proveInclusion({ tenant }, { params: { seq } }) {
      const checkpoint = await bus.call('evidence.checkpoint', { tenant });
      if (seq >= checkpoint.size) throw notFound(`event ${seq}`);
      const { entries } = await bus.call('evidence.events', {
        tenant,
        filter: {},
        start: seq,
        end: checkpoint.size,
        limit: 1,
        prove: true,
      });
      const [{ line, proof = [] }] = entries as [(typeof entries)[number]];
      return { event: JSON.parse(line), proof, ...checkpoint };
    },

    async listEvents(caller, { query: { limit = DEFAULT_PAGE_ITEMS, cursor, type, ...asked } }) {
      const filter = { ...(await filterOf(caller, asked)), type };
      const { entries } = await bus.call('evidence.events', {
        tenant: caller.tenant,
        filter,
        start: Number(cursor ?? 0),
        limit: limit + 1,
      });
      return {
        items: entries.slice(0, limit).map(({ line }) => JSON.parse(line)),
        nextCursor: entries[limit]?.seq.toString() ?? null,
      };
    },

    async exportEvidence(caller, { query: { disclose = false, ...asked } }) {
      const { tenant, subject: actor } = caller;
      if (disclose) await authority.require(caller, 'evidence.disclose');
      const filter = await filterOf(caller, asked);
      await caller.step((state) => state.record({ type: 'evidence.exported', actor, filter, disclosed: disclose }));
      const checkpoint = await bus.call('evidence.checkpoint', { tenant });
      const isWhole = !disclose && Object.values(filter).every((value) => value === undefined);
      return isWhole
        ? exportBundle(bus, tenant, checkpoint)
        : exportExcerpt(bus, caller, checkpoint, filter, disclose ? reader : undefined);
    },

    async followRun(caller, { params: { runId }, query: { after, ...asked } }) {
      const run = await caller.step((state) => visibleRun(state, caller, runId));
      return followRun({ bus, lanes, stopping }, caller, run, {
        ...asked,
        start: after === undefined ? run.seq : after + 1,
      });
    },
  } satisfies Partial<Handlers>;
}
