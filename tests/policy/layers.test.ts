import { expect, test } from 'vitest';
import { digestOf } from '#contracts/json';
import { limits } from '#contracts/limits';
import { LayerCache } from '../../services/policy/layer-cache.ts';
import { covenantOf, narrowingOf, questionOf, usePolicy } from './harness.ts';

const { call, decide, judge } = usePolicy();

const never = { 'run.tainted': { eq: true } };
const deny = { id: 'deny', deny: 'shop.*' };
const ask = { id: 'ask', ask: 'shop.*' };
const allow = { id: 'allow', allow: 'shop.*' };
const fallback = { id: 'fallback', allow: 'shop.*', when: never, otherwise: 'ask' };
const askers = ({ requirements }) => requirements.map(({ rule }) => rule);

test.each([
  [[fallback, allow, ask, deny], 'deny', 'deny', []],
  [[fallback, allow, ask], 'ask', 'ask', ['ask']],
  [[fallback, allow], 'allow', 'allow', []],
  [[fallback], 'ask', 'fallback', ['fallback']],
  [[ask], 'ask', 'ask', ['ask']],
  [[fallback, ask], 'ask', 'ask', ['ask', 'fallback']],
  [[{ ...ask, when: never }], 'deny', undefined, []],
  [[{ ...allow, when: never }], 'deny', 'allow', []],
  [[{ ...deny, except: '*.refund' }, allow], 'allow', 'allow', []],
  [[{ ...allow, except: ['a', 'shop.refund'] }], 'deny', undefined, []],
  [[{ allow: 'other' }, allow, { ask: '*' }], 'ask', 'rules[2]', ['rules[2]']],
  [[], 'deny', undefined, []],
])('%j gives %s', async (rules, verdict, rule, asking) => {
  const answer = await judge(rules);
  expect([answer.verdict, answer.rule, askers(answer)]).toEqual([verdict, rule, asking]);
});

test('a layer that only narrows allows the tools that none of its allow rules names', async () => {
  const capability = [narrowingOf({ allow: 'shop.refund', when: never }, { deny: 'crm.*' })];
  const verdictOn = async (tool) => (await decide({ covenant: [covenantOf()], capability, tool })).capability.verdict;
  expect(await Promise.all(['shop.order', 'shop.refund', 'crm.get'].map(verdictOn))).toEqual(['allow', 'deny', 'deny']);
});

test('the strictest layer wins, and each list has its own verdict', async () => {
  const [allows, asks, denies] = [allow, ask, deny].map((rule) => covenantOf(rule));
  expect(await decide({ covenant: [allows, asks], capability: [asks, denies, allows] })).toMatchObject({
    covenantVersion: 7,
    covenant: { verdict: 'ask' },
    capability: { verdict: 'deny', rule: 'deny', requirements: [] },
  });
  expect((await decide({ covenant: [denies] })).capability.verdict).toBe('allow');
});

test('every rule that asks, in every layer, has its requirement', async () => {
  const strict = { id: 'strict', ask: '*', approvers: { roles: ['admin'], count: 2, notOwner: true }, expiresIn: '5m' };
  const { covenant } = await decide({ covenant: [covenantOf(ask, strict), covenantOf(allow), covenantOf(fallback)] });
  const usual = { roles: ['approver', 'admin'], count: 1, notOwner: false, expiresInMs: limits.defaultApprovalMs };
  expect(covenant.requirements).toMatchObject([
    { rule: 'ask', ...usual },
    { rule: 'strict', roles: ['admin'], count: 2, notOwner: true, expiresInMs: 300_000 },
    { rule: 'fallback', ...usual },
  ]);
});

test('unknown layers are asked for, then remembered', async () => {
  const layers = [covenantOf({ id: 'new', allow: '*' }), narrowingOf({ id: 'newer', ask: '*' })];
  const inline = questionOf({ covenant: [layers[0]], capability: [layers[1], layers[1]] });
  const byDigest = { ...inline, layers: undefined };
  expect(await call('policy.decide', byDigest)).toEqual({ missing: layers.map(digestOf) });
  const answer = await call('policy.decide', inline);
  expect(answer.decision.covenant.rule).toBe('new');
  expect(await call('policy.decide', byDigest)).toEqual(answer);
});

test('a layer sent under the digest of another is refused and not kept', async () => {
  const question = questionOf({ covenant: [covenantOf({ id: 'honest', deny: '*' })] });
  const layers = { [question.covenant[0]]: covenantOf(allow) };
  await expect(call('policy.decide', { ...question, layers })).rejects.toMatchObject({ code: 'invalid_request' });
  expect(await call('policy.decide', { ...question, layers: undefined })).toEqual({ missing: question.covenant });
});

test('the cache evicts, but never the layers that come with a question', () => {
  const cache = new LayerCache(1000);
  const tooLarge = covenantOf(...Array(100).fill(ask));
  const question = questionOf({ covenant: [covenantOf(allow), covenantOf(deny), tooLarge] });
  const found = (asked) => question.covenant.map((digest) => cache.selectionFor(digest, asked) !== undefined);
  cache.remember(question.layers);
  expect(found(question)).toEqual([true, true, true]);
  expect(found({ ...question, layers: undefined })).toEqual([false, true, false]);
});

test('the rules about other tools are passed over once, not on every call', () => {
  const others = Array.from({ length: 1000 }, (_, index) => ({ allow: `c${index}.*`, when: never }));
  const question = questionOf({ covenant: [covenantOf(...others, allow)] });
  const cache = new LayerCache();
  const selection = cache.selectionFor(question.covenant[0], question);
  expect([...selection.rules.keys()]).toEqual([1000]);
  expect(cache.selectionFor(question.covenant[0], question)).toBe(selection);
});
