import { expect, test } from 'vitest';
import { configOf, tlc } from '../../scripts/tla-checker.ts';
import { choose } from '../../services/cognition/router/fallback.ts';

test('the router chooses as the specification does, in every state that TLC checks', async () => {
  const config = configOf('Fallback').replace(/^PROPERTIES.*/m, '');
  const { verdict, output, graph, states } = await tlc({ module: 'Fallback', config, graph: true, brief: true });
  expect(verdict, output).toBe('holds');

  const labels = new Map(Array.from(graph.matchAll(/^(-?\d+) \[label="(.*)"/gm), ([, id, label]) => [id, label]));
  expect(labels.size).toBe(states);
  for (const label of labels.values()) {
    const text = (name) => new RegExp(` ${name} = ([^\\\\]*)`).exec(label)[1];
    const numbers = (name) => (text(name).match(/\d+/g) ?? []).map(Number);
    const candidates = numbers('tries').map((tries, at) => ({
      tries,
      local: numbers('local').includes(at + 1),
      out: numbers('out').includes(at + 1),
    }));
    const chosen = choose(candidates, { localOnly: text('localOnly').startsWith('TRUE'), triesPerModel: 2 });
    expect(candidates.indexOf(chosen) + 1, label).toBe(numbers('choice')[0]);
  }
});
