import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitsPattern } from '#contracts/covenant';
import { usePolicy } from './harness.ts';

const { truthOf } = usePolicy();
const UNKNOWN = 'unknown';
const of = (condition, x, origins) => truthOf({ 'args.x': condition }, { args: { x }, origins });
const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 20270102, numRuns: 600 });

test.each([
  [{ gt: 0, lte: 100 }, 100, true],
  [{ gt: 0, lte: 100 }, 100.01, false],
  [{ lte: 100 }, '5', UNKNOWN],
  [{ lte: 100 }, undefined, UNKNOWN],
  [{ not: { gt: 100 } }, undefined, UNKNOWN],
  [{ not: { not: { gt: 100 } } }, null, UNKNOWN],
  [{ eq: false }, false, true],
  [{ eq: null }, null, true],
  [{ eq: 1 }, '1', UNKNOWN],
  [{ eq: 'a' }, ['a'], UNKNOWN],
  [{ in: ['a', 1] }, 2, false],
  [{ in: ['a', 1] }, true, UNKNOWN],
  [{ exists: true }, null, true],
  [{ exists: true }, false, true],
  [{ exists: false }, undefined, true],
  [{ exists: true, gt: 5 }, undefined, false],
  [{ glob: '*' }, 5, UNKNOWN],
  [{ glob: 'ab*ba' }, 'aba', false],
  [{ glob: 'A*' }, 'a', false],
  [{ glob: 'a?[b]{c,d}' }, 'a?[b]{c,d}', true],
  [{ glob: '*rm*' }, 'x\0\n😀/. rm\n', true],
  [{ glob: '*\\E.+*' }, 'anything', false],
])('%j of %j is %j', async (condition, x, truth) => {
  expect(await of(condition, x)).toBe(truth);
});

test('one plainly false condition outweighs an indeterminate one', async () => {
  const when = { 'args.a': { gt: 1 }, 'args.b': { gt: 1 } };
  expect(await truthOf(when, { args: { a: 0 } })).toBe(false);
  expect(await truthOf(when, { args: { a: 2 } })).toBe(UNKNOWN);
});

test('every kind of fact can be read', async () => {
  const when = {
    'args.items.1.sku': { in: { $from: 'run.context.skus' } },
    'args.名"\\😀': { eq: { $from: 'run.owner' } },
    'run.context.tier': { eq: 'gold' },
    'run.tainted': { eq: true },
    'run.private': { eq: false },
    'tool.access': { eq: 'write' },
  };
  const args = { items: [{}, { sku: 'b' }], '名"\\😀': 'ana' };
  expect(await truthOf(when, { args, run: { tainted: true, context: { tier: 'gold', skus: ['a', 'b'] } } })).toBe(true);
});

test.each(['args.constructor', 'args.__proto__', 'args.list.length', 'args.text.0'])('%s is not data', async (fact) => {
  expect(await truthOf({ [fact]: { exists: true } }, { args: { list: [1], text: 'a' } })).toBe(false);
});

test('an argument shaped like a reference is not followed', async () => {
  const args = { x: 'ana', y: { $from: 'run.owner' } };
  const when = { 'args.x': { eq: { $from: 'args.y' } }, 'run.owner': { eq: 'ana' } };
  expect(await truthOf(when, { args })).toBe(UNKNOWN);
});

test.each([
  ['a', { x: 'trusted' }, true],
  ['a', 'request', true],
  ['a', { x: 'untrusted' }, false],
  [['a', 'b'], { x: ['request', 'trusted'] }, true],
  [['a', 'b'], { x: 'trusted' }, true],
  [['a', 'b'], { x: ['untrusted', 'untrusted'] }, false],
  [['a', 'b'], { x: ['trusted', 'untrusted'] }, UNKNOWN],
  [['a', 'b'], { x: ['trusted'] }, UNKNOWN],
  ['a', {}, UNKNOWN],
  [undefined, 'trusted', UNKNOWN],
  [[], 'trusted', UNKNOWN],
  [[['a']], 'trusted', UNKNOWN],
  [[{ a: 1 }], 'trusted', UNKNOWN],
  [{ a: 1 }, 'trusted', UNKNOWN],
])('that %j with origins %j is vouched for is %j, however it is put', async (x, origins, truth) => {
  expect(await of({ origin: ['request', 'trusted'] }, x, origins)).toBe(truth);
  expect(await of({ not: { origin: 'untrusted' } }, x, origins)).toBe(truth);
});

test('origins are followed down a path', async () => {
  const parts = {
    args: { to: [{ email: 'a' }, { email: 'b' }] },
    origins: { to: [{ email: 'untrusted' }, 'trusted'] },
  };
  expect(await truthOf({ 'args.to.0.email': { origin: 'trusted' } }, parts)).toBe(false);
  expect(await truthOf({ 'args.to.1.email': { origin: 'trusted' } }, parts)).toBe(true);
});

// The reference model: docs/covenant.md, said again in JavaScript.
const typeOf = (value) => (value === null ? 'null' : typeof value);
const isScalar = (value) => !['object', 'undefined'].includes(typeOf(value));
const all = (truths) => (truths.includes(false) ? false : truths.includes(UNKNOWN) ? UNKNOWN : true);
const ordered = (compare) => (a, b) => (typeof a === 'number' && typeof b === 'number' ? compare(a, b) : UNKNOWN);
const operators = {
  gt: ordered((a, b) => a > b),
  gte: ordered((a, b) => a >= b),
  lt: ordered((a, b) => a < b),
  lte: ordered((a, b) => a <= b),
  eq: (a, b) => (isScalar(a) && typeOf(a) === typeOf(b) ? a === b : UNKNOWN),
  in: (a, list) =>
    isScalar(a) && Array.isArray(list) && list.some((b) => typeOf(a) === typeOf(b)) ? list.includes(a) : UNKNOWN,
  glob: (a, patterns) => (typeof a === 'string' ? [patterns].flat().some((each) => fitsPattern(each, a)) : UNKNOWN),
  exists: (a, wanted) => (a !== undefined) === wanted,
  not: (a, condition, y) => ({ true: false, false: true, unknown: UNKNOWN })[model(condition, a, y)],
};
const model = (condition, x, y) =>
  all(Object.entries(condition).map(([name, operand]) => operators[name](x, operand?.$from ? y : operand, y)));

const edges = [0, -0, 1, 0.1, 0.1 + 0.2, 0.3, 1e-7, 1e-6, 5e-324, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 2 ** 53, 2 ** 53 + 2];
const huge = [2 ** 63 - 1024, 2 ** 63, 2 ** 64, 1e19, 1e20, 1e21, Number.MAX_VALUE];
const numbers = [...edges, ...huge].flatMap((number) => [number, -number]);
const printing = ['a', 'b', 'E', 'Q', '\\', '\\E', '\\Q', ...'*.?+|^$()[]{}"/ é€😀\u0085\u2028\ufeff\ufffd\u{10ffff}'];
const textOf = (units, minLength = 0) => fc.string({ unit: fc.constantFrom(...units), minLength, maxLength: 6 });
const text = textOf([...printing, ...'\0\n\r\t\b\u001f\u007f']);
const pattern = textOf([...printing, ...'********'], 1);

test('numbers at the edges of every representation compare as they do in JavaScript', async () => {
  for (const x of numbers) {
    const truths = await Promise.all(numbers.map((y) => Promise.all([of({ lt: y }, x), of({ in: [y] }, x)])));
    expect(truths, `${x}`).toEqual(numbers.map((y) => [x < y, x === y]));
  }
});

test('any two doubles compare as they do in JavaScript', async () => {
  const double = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.maxSafeInteger());
  await holds(double, double, fc.constantFrom('gt', 'gte', 'lt', 'lte', 'eq'), async (x, y, name) => {
    expect(await of({ [name]: y }, x)).toBe(operators[name](x, y));
    expect(await of({ [name]: x }, x)).toBe(operators[name](x, x));
  });
});

test('strings are equal only if they are the same, whatever JSON escapes', async () => {
  await holds(text, text, text, async (start, a, b) => {
    expect(await of({ eq: start + a }, start + a)).toBe(true);
    expect(await of({ eq: start + a }, start + b)).toBe(a === b);
  });
});

test('a pattern matches whatever fills its stars, and otherwise only what the model says', async () => {
  await holds(pattern, text, text, async (glob, filling, extra) => {
    const x = glob.replaceAll('*', () => filling);
    expect(await of({ glob }, x)).toBe(true);
    for (const other of [x + extra, extra + x, [...x].slice(1).join('')]) {
      expect(await of({ glob }, other)).toBe(fitsPattern(glob, other));
    }
  });
});

test('any condition on any value agrees with the model', async () => {
  const number = fc.constantFrom(0, 1, 1.5);
  const scalar = fc.oneof(number, fc.constantFrom('', 'a', 'ab', '1', true, false, null));
  const value = fc.oneof(scalar, scalar, fc.constantFrom(undefined, {}, [{}], [[1], 1]), fc.array(scalar));
  const orReference = (operand) => fc.oneof(operand, fc.constant({ $from: 'run.context.y' }));
  const condition = (negations) =>
    fc
      .array(
        fc.oneof(
          fc.tuple(fc.constantFrom('gt', 'gte', 'lt', 'lte'), orReference(number)),
          fc.tuple(fc.constant('eq'), orReference(scalar)),
          fc.tuple(fc.constant('in'), orReference(fc.array(scalar, { minLength: 1 }))),
          fc.tuple(fc.constant('glob'), fc.constantFrom('a*', '*b*', ['1', 'a'])),
          fc.tuple(fc.constant('exists'), fc.boolean()),
          ...(negations > 0 ? [{ weight: 3, arbitrary: fc.tuple(fc.constant('not'), condition(negations - 1)) }] : []),
        ),
        { minLength: 1, maxLength: 2 },
      )
      .map(Object.fromEntries);
  await holds(condition(2), value, value, async (when, x, y) => {
    expect(await truthOf({ 'args.x': when }, { args: { x }, run: { context: { y } } })).toBe(model(when, x, y));
  });
});
