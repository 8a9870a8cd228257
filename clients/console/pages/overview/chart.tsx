import { ChartColumn, Table2 } from 'lucide-react';
import { type KeyboardEvent, type PointerEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { Button } from '../../ui/button.tsx';
import { duration, number } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './overview.module.css';
import { type Drawing, HEIGHT, MARGIN, Plot } from './plot.tsx';
import type { Unit } from './scale.ts';

/** A time keeps its tenths of a second while they matter. */
export function written(value: number | undefined, unit: Unit): string {
  if (value === undefined) return 'none';
  if (unit !== 'ms') return number(value);
  return value >= 1000 && value < 60_000 ? `${Number((value / 1000).toFixed(1))} s` : duration(value);
}

function Swatch({ colour }: { colour: string }): ReactNode {
  return <span className={styles.swatch} data-colour={colour} />;
}

/** To a keyboard and a screen reader it is a slider, whose value is the figures of one hour or day. */
function Explorer({ title, ...drawing }: Drawing & { title: string }): ReactNode {
  const { steps, series, unit } = drawing;
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [active, setActive] = useState<number>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    observer.observe(frame.current as Element);
    return () => observer.disconnect();
  }, []);

  const last = steps.length - 1;
  const at = Math.min(active ?? last, last);
  const band = (width - MARGIN.left - MARGIN.right) / steps.length;
  const moveTo = (next: number): void => setActive(Math.max(0, Math.min(last, next)));
  const point = ({ clientX, currentTarget }: PointerEvent): void =>
    moveTo(Math.floor((clientX - currentTarget.getBoundingClientRect().left - MARGIN.left) / band));
  function press(event: KeyboardEvent): void {
    const next = { ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1, Home: 0, End: last }[
      event.key
    ];
    if (next === undefined) return;
    event.preventDefault();
    moveTo(next);
  }
  const x = MARGIN.left + band * (at + 0.5);

  return (
    <div
      ref={frame}
      className={styles.frame}
      style={{ height: HEIGHT }}
      role="slider"
      tabIndex={0}
      aria-label={title}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={at}
      aria-valuetext={`${steps[at]?.long}: ${series.map(({ name, values }) => `${name} ${written(values[at], unit)}`).join(', ')}`}
      onPointerMove={point}
      onPointerDown={point}
      onKeyDown={press}
      onFocus={() => moveTo(at)}
      onBlur={() => setActive(undefined)}
      onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setActive(undefined)}
    >
      {width > 0 && <Plot {...drawing} width={width} active={active === undefined ? undefined : at} />}
      {active !== undefined && (
        <div className={styles.tooltip} style={x > width / 2 ? { right: width - x + 12 } : { left: x + 12 }}>
          <strong>{steps[at]?.long}</strong>
          {series.map(({ name, colour, values }) => (
            <div key={name}>
              <Swatch colour={colour} />
              {name}
              <b>{written(values[at], unit)}</b>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

interface ChartProps extends Drawing {
  title: string;
  /** Said in place of a chart with nothing in it. */
  empty: string;
  note?: string;
  actions?: ReactNode;
}

export function Chart({ empty, note, actions, ...chart }: ChartProps): ReactNode {
  const { title, kind, steps, series, unit, limit } = chart;
  const [isTable, setTable] = useState(false);
  const busy = [...steps.keys()].filter((at) =>
    series.some(({ values }) => (kind === 'bars' ? values[at] : values[at] !== undefined)),
  );
  const toggle = (
    <Button
      kind="quiet"
      small
      icon={isTable ? ChartColumn : Table2}
      label={`Show ${title.toLowerCase()} as a ${isTable ? 'chart' : 'table'}`}
      disabled={busy.length === 0}
      onClick={() => setTable(!isTable)}
    />
  );
  const columns = [
    { header: 'When, in UTC', cell: (at: number) => steps[at]?.long },
    ...series.map(({ name, values }) => ({
      header: name,
      numeric: true,
      cell: (at: number) => written(values[at], unit),
    })),
  ];

  return (
    <Card
      title={title}
      actions={
        <>
          {actions}
          {toggle}
        </>
      }
      flush={(isTable && busy.length > 0) || undefined}
    >
      {busy.length === 0 && <p className={styles.blank}>{empty}</p>}
      {busy.length > 0 && isTable && <Table label={title} rows={busy} columns={columns} keyOf={(at) => at} />}
      {busy.length > 0 && !isTable && (
        <>
          <Explorer {...chart} />
          <ul className={`plain-list ${styles.legend}`}>
            {series.map(({ name, colour }) => (
              <li key={name}>
                <Swatch colour={colour} />
                {name}
              </li>
            ))}
            {limit && (
              <li>
                <Swatch colour="limit" />
                <Text clip={30}>{limit.name}</Text> allows {number(limit.value)}
              </li>
            )}
            {note && <li className={styles.note}>{note}</li>}
          </ul>
        </>
      )}
    </Card>
  );
}
