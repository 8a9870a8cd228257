import { plain } from '../clients/cli/text/line.ts';
import { table } from '../clients/cli/text/table.ts';
import type { Arena } from './arena.ts';
import type { Measurement, Pace } from './load.ts';

export type Target = { atLeast: number } | { atMost: number };

export interface Finding {
  name: string;
  value: number;
  unit: string;
  target?: Target;
}

export interface Report {
  measurements: Record<string, Measurement>;
  findings: Finding[];
  /** Lines to print first. */
  notes?: string[];
  chart?: string;
}

export type Suite = (arena: Arena, pace: Pace) => Promise<Report>;

export function ratio(name: string, of: number, to: number, target?: Target): Finding {
  return { name, value: of / to, unit: '×', target };
}

function judge({ value, unit, target }: Finding): string {
  if (!target) return '';
  return 'atLeast' in target
    ? `${value >= target.atLeast ? 'meets' : 'MISSES'} ≥ ${target.atLeast}${unit}`
    : `${value <= target.atMost ? 'meets' : 'MISSES'} ≤ ${target.atMost}${unit}`;
}

export function linesOf({ measurements, findings, notes = [] }: Report): string[] {
  const rows = Object.entries(measurements).map(([name, { perSecond, medianMs, p99Ms, cpuMicros }]) => [
    name,
    perSecond.toFixed(0),
    medianMs.toFixed(2),
    p99Ms.toFixed(2),
    cpuMicros.toFixed(0),
  ]);
  const verdicts = findings.map((finding) => [
    finding.name,
    `${finding.value.toFixed(finding.value < 100 && !Number.isInteger(finding.value) ? 2 : 0)}${finding.unit}`,
    judge(finding),
  ]);
  const tables = [
    rows.length > 0 ? [...table(['', 'calls/s', 'median ms', 'p99 ms', 'server CPU µs'], rows, Infinity), ''] : [],
    verdicts.length > 0 ? table(['', 'measured', 'target'], verdicts, Infinity) : [],
  ];
  return [...notes, ...tables.flat().map(plain)];
}
