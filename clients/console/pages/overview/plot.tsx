// The drawing alone. chart.tsx gives it a legend, a tooltip and a table.
import type { ReactNode } from 'react';
import styles from './overview.module.css';
import { tickName, ticksTo, type Unit } from './scale.ts';

export const HEIGHT = 200;
export const MARGIN = { left: 52, right: 8, top: 10, bottom: 24 };
const LABEL_WIDTH = 64;

export interface Series {
  name: string;
  /** One of the colours in the style sheet. */
  colour: 'first' | 'second' | 'warn' | 'bad';
  /** One for each step. A line has a gap where there is none. */
  values: (number | undefined)[];
}

export interface Drawing {
  /** Bars are stacked. */
  kind: 'bars' | 'lines';
  unit: Unit;
  steps: { short: string; long: string }[];
  series: Series[];
  limit?: { name: string; value: number };
}

export function Plot({
  kind,
  unit,
  steps,
  series,
  limit,
  width,
  active,
}: Drawing & { width: number; active?: number }): ReactNode {
  const sumOf = (some: Series[], at: number): number => some.reduce((sum, { values }) => sum + (values[at] ?? 0), 0);
  const peaks =
    kind === 'bars'
      ? steps.map((_, at) => sumOf(series, at))
      : series.flatMap(({ values }) => values.map((value) => value ?? 0));
  const ticks = ticksTo(Math.max(...peaks, limit?.value ?? 0), unit);
  const [right, floor] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const band = (right - MARGIN.left) / steps.length;
  const x = (at: number): number => MARGIN.left + band * (at + 0.5);
  const y = (value: number): number => floor - (value / (ticks.at(-1) as number)) * (floor - MARGIN.top);
  const bar = band < 4 ? band : Math.min(0.72 * band, 40);
  const labelEvery = Math.ceil(LABEL_WIDTH / band);

  function pathOf({ values }: Series, layer: number): string {
    const marks = values.map((value, at) => {
      if (value === undefined) return '';
      // A point with no neighbour is a line of no length, which its round cap makes a dot.
      if (kind === 'lines') return `${values[at - 1] === undefined ? 'M' : 'L'}${x(at)},${y(value)}h0`;
      const base = y(sumOf(series.slice(0, layer), at));
      return value === 0 ? '' : `M${x(at) - bar / 2},${base}h${bar}v${-Math.max(floor - y(value), 1)}h${-bar}z`;
    });
    return marks.join('');
  }

  return (
    <svg width={width} height={HEIGHT} aria-hidden="true" className={styles.plot} data-kind={kind}>
      {active !== undefined && (
        <rect
          className={styles.active}
          x={x(active) - Math.max(band, 2) / 2}
          y={MARGIN.top}
          width={Math.max(band, 2)}
          height={floor - MARGIN.top}
        />
      )}
      {ticks.map((tick) => (
        <g key={tick}>
          <line x1={MARGIN.left} x2={right} y1={y(tick)} y2={y(tick)} />
          <text x={MARGIN.left - 8} y={y(tick)} dy="0.32em" textAnchor="end">
            {tickName(tick, unit, ticks[1] as number)}
          </text>
        </g>
      ))}
      {steps.map(
        ({ short, long }, at) =>
          at % labelEvery === 0 &&
          x(at) < width - 20 && (
            <text key={long} x={x(at)} y={HEIGHT - 6} textAnchor="middle">
              {short}
            </text>
          ),
      )}
      {series.map((one, layer) => (
        <path key={one.name} d={pathOf(one, layer)} data-colour={one.colour} />
      ))}
      {kind === 'lines' &&
        band >= 8 &&
        series.map(({ name, colour, values }) => (
          <path
            key={name}
            className={styles.dots}
            data-colour={colour}
            d={values.map((value, at) => (value === undefined ? '' : `M${x(at)},${y(value)}h0`)).join('')}
          />
        ))}
      {limit && <line className={styles.limit} x1={MARGIN.left} x2={right} y1={y(limit.value)} y2={y(limit.value)} />}
    </svg>
  );
}
