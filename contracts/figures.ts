// A tenant's ledger in numbers, by the hour or the day.
import Type, { type Static } from 'typebox';
import { Choice, Count, Nothing, Strict, TenantId, Timestamp } from './shapes.ts';

export const Grain = Choice(['hour', 'day']);
export type Grain = Static<typeof Grain>;

/** Each percentile is within 2% of the true one, before it is rounded to a millisecond. */
export const Durations = Strict({ count: Count, medianMs: Count, p95Ms: Count, p99Ms: Count });
export type Durations = Static<typeof Durations>;

const decisions = { admitted: Count, denied: Count, asked: Count };

/** Counts and sums are exact. An eval's runs add only to what was spent. */
export const Figures = Strict({
  runs: Count,
  ...decisions,
  /** By the number of the control. */
  deniedBy: Type.Record(Type.String(), Count),
  /** An unknown outcome that is resolved is counted again, as what it became. */
  succeeded: Count,
  failed: Count,
  unknown: Count,
  approved: Count,
  rejected: Count,
  lapsed: Count,
  money: Type.Number(),
  tokens: Count,
  /** A provider gave no count for some of that, so Sluice made its own. */
  estimated: Type.Optional(Type.Literal(true)),
  /** From the asking to the vote that decided it. */
  approvalWait: Type.Optional(Durations),
  /** From an effect's admission to its outcome. */
  latency: Type.Optional(Durations),
});
export type Figures = Static<typeof Figures>;

export const Ranking = Strict({
  /** The ten with the most decisions. */
  top: Type.Array(Strict({ name: Type.String(), ...decisions })),
  /** An hour or a day had too many names to keep them all, so these counts may be too low. */
  approximate: Type.Optional(Type.Literal(true)),
});
export type Ranking = Static<typeof Ranking>;

/** Whole hours or days, in UTC. */
export const FiguresPeriod = Strict({ by: Grain, from: Timestamp, to: Timestamp });
export type FiguresPeriod = Static<typeof FiguresPeriod>;

export const Overview = Strict({
  ...FiguresPeriod.properties,
  total: Figures,
  /** Every hour or day of the period, quiet ones too. */
  series: Type.Array(Strict({ start: Timestamp, ...Figures.properties })),
  tools: Ranking,
  rules: Ranking,
});
export type Overview = Static<typeof Overview>;

export const GRAIN_MS: Record<Grain, number> = { hour: 3_600_000, day: 86_400_000 };

export const figureCalls = {
  'evidence.figures': { request: Strict({ tenant: TenantId, ...FiguresPeriod.properties }), reply: Overview },
  'evidence.erase-figures': { request: Strict({ tenant: TenantId }), reply: Nothing },
};
