import { expect, test } from 'vitest';
import { usePolicy } from './harness.ts';

const { judge } = usePolicy();
const small = { id: 'refunds', allow: 'shop.refund', when: { 'args.amount': { gt: 0, lte: 100 } } };
const huge = { id: 'huge', deny: 'shop.*', when: { 'args.amount': { gt: 5000 } } };

test.each([
  [[], 1, 'No rule of the covenant allows shop.refund.'],
  [[small], 1, 'Rule refunds of the covenant allows shop.refund.'],
  [[small], 101, 'Rule refunds of the covenant allows shop.refund only when args.amount is at most 100.'],
  [
    [{ ...small, otherwise: 'ask' }],
    101,
    'Rule refunds of the covenant allows shop.refund without approval only when args.amount is at most 100.',
  ],
  [
    [huge],
    '1',
    'Rule huge of the covenant denies shop.refund when args.amount is more than 5000; args.amount is missing or not a number.',
  ],
  [
    [{ ask: '*', reason: 'Finance checks these' }],
    1,
    'Finance checks these. Rule rules[0] of the covenant requires approval for shop.refund.',
  ],
  [
    [{ id: 'odd', allow: '*', when: { 'args.amount': { not: { in: [0, 1, 2, 3, 4, 5, 6], exists: true } } } }, small],
    0,
    'Rule odd of the covenant allows shop.refund only when (args.amount is not one of 0, 1, 2, 3, 4, 2 more or ' +
      'args.amount is missing). Rule refunds of the covenant allows shop.refund only when args.amount is more than 0.',
  ],
])('%j on %j', async (rules, amount, reason) => {
  expect((await judge(rules, { args: { amount } })).reason).toBe(reason);
});

test('a reason names a reference, and quotes neither side of it', async () => {
  const rule = { id: 'own', allow: '*', when: { 'args.customer': { eq: { $from: 'run.context.customer' } } } };
  const { reason } = await judge([rule], { args: { customer: 'theirs' }, run: { context: { customer: 'ours' } } });
  expect(reason).toBe('Rule own of the covenant allows shop.refund only when args.customer is run.context.customer.');
});

test('odd and long constants come out short, well formed and printable', async () => {
  const constants = ['"\0\n\u001b[2J\u007f\u009b\u2028\u202e', `a${'😀'.repeat(5000)}`];
  const rule = { id: 'a\u0085', allow: '*', when: { 'args.名"😀': { in: constants } } };
  const { reason } = await judge([rule], { args: { '名"😀': 'x' } });
  expect(reason).toBe(
    'Rule a\\u0085 of the covenant allows shop.refund only when args.名"😀 is one of ' +
      String.raw`"\"\u0000\n\u001b[2J\u007f\u009b\u2028\u202e", ` +
      `"a${'😀'.repeat(29)}…".`,
  );
});
