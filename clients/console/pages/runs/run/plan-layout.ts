import type { StepView } from '#contracts/plan';

export interface Graph {
  /** A step is in the layer after the last of those that it waits for. */
  layers: StepView[][];
  /** Less those that a longer way implies, which would only be drawn across the steps between. */
  edges: [from: string, to: string][];
}

export function graphOf(steps: StepView[]): Graph {
  const places = new Map<string, { depth: number; above: Set<string> }>();
  function placeOf(id: string): { depth: number; above: Set<string> } {
    const known = places.get(id);
    if (known) return known;
    const waits = steps.find((step) => step.id === id)?.waitsFor ?? [];
    const before = waits.map(placeOf);
    const place = {
      depth: Math.max(-1, ...before.map(({ depth }) => depth)) + 1,
      above: new Set([...waits, ...before.flatMap(({ above }) => [...above])]),
    };
    places.set(id, place);
    return place;
  }

  const layers: StepView[][] = [];
  for (const step of steps) {
    const { depth } = placeOf(step.id);
    layers[depth] = [...(layers[depth] ?? []), step];
  }
  const edges = steps.flatMap(({ id, waitsFor }) =>
    waitsFor
      .filter((from) => !waitsFor.some((other) => placeOf(other).above.has(from)))
      .map((from): [string, string] => [from, id]),
  );
  return { layers, edges };
}

type Box = Pick<HTMLElement, 'offsetLeft' | 'offsetTop' | 'offsetWidth' | 'offsetHeight'>;

/** Steps that are further apart have a row between them. */
const GAP_PX = 48;
const CORNER_PX = 20;
const LANE_PX = 7;
const LANES = 4;

function middleOf({ offsetLeft, offsetWidth }: Box): number {
  return offsetLeft + offsetWidth / 2;
}

/**
 * An SVG path. An edge to the next row drops straight in. One that has rows to pass goes round the nearer side of all
 * the steps, in a lane of its first step's, so that it is never drawn behind another.
 */
export function pathOf(from: Box, to: Box, all: Box[]): string {
  const [top, end] = [from.offsetTop + from.offsetHeight, to.offsetTop - 1];
  if (end - top <= GAP_PX) {
    const [x, toX, y] = [middleOf(from), middleOf(to), (top + end) / 2];
    return `M${x} ${top} C${x} ${y} ${toX} ${y - 10} ${toX} ${end - 6} V${end}`;
  }
  const left = Math.min(...all.map(({ offsetLeft }) => offsetLeft));
  const right = Math.max(...all.map(({ offsetLeft, offsetWidth }) => offsetLeft + offsetWidth));
  const side = middleOf(from) + middleOf(to) > left + right + CORNER_PX ? 1 : -1;
  const lane = (side > 0 ? right : left) + side * LANE_PX * (1 + (all.indexOf(from) % LANES));
  const cornerOf = (box: Box): number => middleOf(box) + side * (box.offsetWidth / 2 - CORNER_PX);
  const out = `M${cornerOf(from)} ${top} v3 q0 5 ${5 * side} 5 H${lane - 5 * side} q${5 * side} 0 ${5 * side} 5`;
  return `${out} V${end - 18} q0 5 ${-5 * side} 5 H${cornerOf(to) + 5 * side} q${-5 * side} 0 ${-5 * side} 5 V${end}`;
}
