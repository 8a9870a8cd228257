import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RunState } from '#contracts/views';
import { packageFile } from '#infra/package-file';
import { configOf, tlc } from '../../scripts/tla-checker.ts';
import { transition } from '../../services/gateway/runs/kernel.ts';

/** Signal is only a type. It is read from the source, so that a signal the specification lacks is noticed. */
function signals() {
  const source = readFileSync(packageFile('services/gateway/runs/kernel.ts'), 'utf8').replace(/\/\*.*?\*\//gs, '');
  return Array.from(/type Signal =([^;]+);/.exec(source)[1].matchAll(/'(\w+)'/g), ([, signal]) => signal);
}

function edgesOf(dot) {
  const nodes = dot.matchAll(/^(-?\d+) \[label="state = \\"(\w+)\\""/gm);
  const states = new Map(Array.from(nodes, ([, id, state]) => [id, state]));
  const edges = dot.matchAll(/^(-?\d+) -> (-?\d+) \[label="(\w+)"/gm);
  return Array.from(edges, ([, from, to, action]) => `${states.get(from)} ${action.toLowerCase()} ${states.get(to)}`);
}

test("the kernel's transitions are exactly the edges of the graph that TLC checks", async () => {
  const { verdict, output, graph } = await tlc({ module: 'Run', config: configOf('Run'), graph: true });
  expect(verdict, output).toBe('holds');

  const coded = RunState.enum.flatMap((state) =>
    signals().map((signal) => `${state} ${signal} ${transition(state, signal)}`),
  );
  expect(edgesOf(graph).sort()).toEqual(coded.sort());
});
