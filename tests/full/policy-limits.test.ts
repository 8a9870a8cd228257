import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '#contracts/limits';
import { packageFile } from '#infra/package-file';
import { Engine } from '../../services/policy/engine.ts';
import { factsFor } from '../../services/policy/facts.ts';
import { select } from '../../services/policy/selection.ts';
import { SlowLane } from '../../services/policy/slow-lane.ts';
import { covenantOf, questionOf, usePolicy } from '../policy/harness.ts';

const { judge, truthOf } = usePolicy();
const wasm = readFileSync(packageFile('policies/policy.wasm'));
const DECISION = 'sluice/layers/decision';

function inputOf(condition, x) {
  const { input } = select(covenantOf({ allow: '*', when: { 'args.x': condition } }), 'tool');
  return { facts: { 'args.x': x }, origins: {}, covenant: [input], capability: [] };
}
const allowed = inputOf({ eq: 1 }, 1);

/** Patterns that each take the engine milliseconds to build: a minute's work in all. */
const costly = Array.from({ length: 30 }, (_, rule) => ({
  deny: '*',
  when: { 'args.x': { glob: Array.from({ length: 100 }, (_, index) => `*${'é'.repeat(240)}${rule}-${index}*`) } },
}));

function slowLane() {
  const lane = new SlowLane(wasm, 30_000);
  onTestFinished(() => lane.rest());
  return lane;
}

test.each([
  ['the engine', () => new Engine(wasm)],
  ['the slow lane', slowLane],
])('in %s, no result and a throw are errors, and the next call is answered', async (_, make) => {
  const lane = make();
  const evaluate = async (input) => lane.evaluate(DECISION, input);
  await expect(evaluate({})).rejects.toThrow('undefined');
  await expect(evaluate({ ...allowed, covenant: [{}] })).rejects.toThrow('undefined');
  await expect(evaluate(inputOf({ eq: 'a' }, '\ud800'))).rejects.toThrow('illegal string');
  expect((await evaluate(allowed)).covenant.verdict).toBe('allow');
});

test('a failure reaches the gateway as an error, never as a verdict', async () => {
  const rules = [{ allow: '*' }, { deny: '*', when: { 'args.x': { glob: 'a*' } } }];
  await expect(judge(rules, { args: { x: 'a\ud800' } })).rejects.toMatchObject({ code: 'internal' });
});

test('memory has a maximum, and is given back after reaching it', () => {
  const engine = new Engine(wasm);
  const resting = engine.memoryBytes;
  expect(() => engine.evaluate(DECISION, inputOf({ eq: 'a' }, 'a'.repeat(40 * 2 ** 20)))).toThrow('opa_malloc');
  expect(engine.memoryBytes).toBe(resting);
});

test('memory levels off over 10,000 evaluations of a 128 KB input', () => {
  const engine = new Engine(wasm);
  const input = inputOf({ glob: 'b*c*' }, 'a'.repeat(128 * 1024));
  const memoryAfter = (count) => {
    for (let done = 0; done < count; done++) engine.evaluate(DECISION, input);
    return engine.memoryBytes;
  };
  const early = memoryAfter(100);
  expect(memoryAfter(9900)).toBe(early);
});

test('only what the rules read is handed to the engine', () => {
  const when = {
    'args.path': { glob: '*.md' },
    'args.content': { exists: true, origin: 'trusted' },
    'args.options': { eq: 1 },
  };
  const layer = covenantOf({ allow: '*', when }, { deny: 'other', when: { 'args.unread': { eq: 1 } } });
  const args = { path: 'a.md', content: 'large', options: { deep: 'large' }, unread: 'large' };
  expect(factsFor([select(layer, 'shop.refund')], questionOf({ covenant: [layer], args })).input).toEqual({
    facts: { 'args.path': 'a.md', 'args.content': {}, 'args.options': {} },
    origins: { 'args.content': ['untrusted'] },
  });
});

test('a pattern finds its text at the far end of the largest argument', async () => {
  const filler = 'a'.repeat(limits.argumentBytes - 100);
  const when = { 'args.x': { glob: `${'*a'.repeat(100)}*secret*` } };
  expect(await truthOf(when, { args: { x: `${filler}\0\n😀secret` } })).toBe(true);
  expect(await truthOf(when, { args: { x: filler } })).toBe(false);
});

test('costly patterns delay no other call, and are stopped at the deadline', async () => {
  const stalling = judge([{ allow: '*' }, ...costly], { args: { x: 'é'.repeat(300) } }).catch((error) => error);
  const quick = judge([{ allow: '*' }]);
  expect(await Promise.race([stalling, quick])).toMatchObject({ verdict: 'allow' });
  expect(await stalling).toMatchObject({ code: 'policy_unavailable' });
  expect(await truthOf({ 'args.x': { glob: '*b*' } }, { args: { x: 'a'.repeat(2 ** 20) } })).toBe(false);
});

test('the last of a thousand patterns still fires', async () => {
  const rules = Array.from({ length: 1000 }, (_, index) => ({
    deny: '*',
    when: { 'args.x': { glob: `*<${index}>*` } },
  }));
  expect(await judge([{ allow: '*' }, ...rules], { args: { x: 'a<999>b' } })).toMatchObject({
    verdict: 'deny',
    rule: 'rules[1000]',
  });
});
