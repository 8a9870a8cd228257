// Checks the specifications: each model holds, none is vacuous, and each guard is needed. See docs/specification.md.
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { configOf, type Result, SPECS, tlc } from './tla-checker.ts';
import { type ModelName, models, variants } from './tla-checks.ts';

const MAX_PROCESSES = 4;
const PROPERTY_LINES = /^(INVARIANTS|PROPERTIES) (.*)$/gm;

function report(passed: boolean, line: string): void {
  console.log(`${passed ? 'ok  ' : 'MISS'}  ${line}`);
  if (!passed) process.exitCode = 1;
}

function expectVerdict(
  expected: Result['verdict'],
  name: string,
  { verdict, states, elapsedMs, output }: Result,
): void {
  const figures = `${states.toLocaleString('en').padStart(8)} states ${(elapsedMs / 1000).toFixed(1).padStart(5)} s`;
  report(verdict === expected, `${name.padEnd(56)} ${verdict.padEnd(8)} ${figures}`);
  if (verdict !== expected) console.error(output);
}

function expectAll(what: string, sought: Set<string>, found: Set<string>): void {
  const missing = [...sought].filter((name) => !found.has(name));
  const tally = `${sought.size - missing.length} of ${sought.size} ${what}`;
  report(sought.size > 0 && missing.length === 0, missing.length > 0 ? `${tally}; not ${missing.join(', ')}` : tally);
}

function namesIn(text: string, pattern: RegExp): Set<string> {
  return new Set(Array.from(text.matchAll(pattern), ([, name = '']) => name));
}

/** Keeps only the one property, so that TLC can reject the variant for no other. The model must check it too. */
function variantOf(config: string, off: string[], property: string): string {
  return config
    .replace('Off = {}', `Off = {${off.map((guard) => `"${guard}"`).join(', ')}}`)
    .replace(PROPERTY_LINES, (_, keyword: string, names: string) =>
      names.split(' ').includes(property) ? `${keyword} ${property}` : '',
    );
}

const startedAt = Date.now();
const modelNames = Object.keys(models) as ModelName[];
let surveyed = '';

const queue: (() => Promise<void>)[] = [
  ...modelNames.map((name) => async () => {
    const result = await tlc({ module: models[name], config: configOf(name), coverage: true });
    surveyed += result.output;
    expectVerdict('holds', name, result);
  }),
  ...variants.map(([off, property, name]) => async () => {
    const result = await tlc({ module: models[name], config: variantOf(configOf(name), off, property), brief: true });
    expectVerdict('violated', `${name} without ${off.join(', ')}: ${property}`, result);
  }),
];

await Promise.all(
  Array.from({ length: Math.min(availableParallelism(), MAX_PROCESSES) }, async () => {
    for (let check = queue.shift(); check; check = queue.shift()) await check();
  }),
);

const files = readdirSync(SPECS);
const sources = files.map((file) => readFileSync(join(SPECS, file), 'utf8')).join('\n');
expectAll('configurations are checked', namesIn(files.join('\n'), /^(\w+)\.cfg$/gm), new Set(modelNames));
expectAll('guards have a variant', namesIn(sources, /Guard\("(\w+)"\)/g), new Set(variants.flatMap(([off]) => off)));
// TLC's coverage has a line for each action: <Name line …>: new states:steps taken
expectAll(
  'actions are taken',
  namesIn(surveyed, /^<(?!Init )(\w+) line .*>: \d+:\d+$/gm),
  namesIn(surveyed, /^<(\w+) line .*>: \d+:[1-9]\d*$/gm),
);
expectAll(
  'sights are seen',
  namesIn(surveyed, /^<<"sought", "(\w+)">>/gm),
  namesIn(surveyed, /^<<"seen", "(\w+)">>/gm),
);
console.log(`${process.exitCode ? 'Failed' : 'Passed'} in ${Math.round((Date.now() - startedAt) / 1000)} s.`);
