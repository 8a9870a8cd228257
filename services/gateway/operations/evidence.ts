import { notFound } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import type { Authority } from '../access/authority.ts';
import { exportBundle, exportExcerpt, payloadSeqOf } from '../ledger/export.ts';
import { figuresPeriodOf } from '../ledger/figures-period.ts';
import { filterOf } from '../ledger/filter.ts';
import { followRun } from '../ledger/follow.ts';
import type { Lanes } from '../state/lanes.ts';
import type { Reader } from '../state/reader.ts';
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
  return {
    getCheckpoint: ({ tenant }) => bus.call('evidence.checkpoint', { tenant }),
    proveConsistency: ({ tenant }, { query }) => bus.call('evidence.consistency', { tenant, ...query }),

    async getOverview(caller, { query }) {
      const period = figuresPeriodOf(query, await caller.step((state) => state.now));
      return bus.call('evidence.figures', { tenant: caller.tenant, ...period });
    },

    async proveInclusion(caller, { params: { seq }, query: { disclose } }) {
      const { tenant, subject: actor } = caller;
      if (disclose) await authority.require(caller, 'evidence.disclose');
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
      const proven = { event: JSON.parse(line), proof, ...checkpoint };
      const payloadSeq = disclose ? payloadSeqOf(proven.event) : undefined;
      if (payloadSeq === undefined) return proven;

      await caller.step((state) =>
        state.record({ type: 'evidence.exported', actor, filter: { seq }, disclosed: true }),
      );
      const { value: payload } = await reader.stored(caller, [payloadSeq]).next();
      return payload === 'erased' ? { ...proven, erased: true } : { ...proven, payload };
    },

    async listEvents(caller, { query: { limit = DEFAULT_PAGE_ITEMS, cursor, order, ...asked } }) {
      const newestFirst = order === 'newest';
      const { entries } = await bus.call('evidence.events', {
        tenant: caller.tenant,
        filter: await filterOf(caller, asked),
        newestFirst,
        start: newestFirst ? 0 : Number(cursor ?? 0),
        end: newestFirst && cursor ? Number(cursor) + 1 : undefined,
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

    async followRun(caller, { params: { runId }, query: { after, ...asked }, watcher }) {
      const run = await caller.step((state) => visibleRun(state, caller, runId));
      return followRun({ bus, lanes, stopping }, caller, run, {
        ...asked,
        signal: watcher?.signal,
        start: after === undefined ? run.seq : after + 1,
      });
    },
  } satisfies Partial<Handlers>;
}
