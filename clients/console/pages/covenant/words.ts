// Rules and limits in plain words. Only the gate says what they decide.
import type { Condition, Limit, Operator, Rule } from '#contracts/covenant';
import { counted, number } from '../../ui/format.ts';

const either = new Intl.ListFormat('en', { type: 'disjunction' });

const FACTS: Record<string, string> = {
  'run.owner': "the run's owner",
  'tool.access': "the tool's access",
  'tool.kind': "the tool's kind",
  'model.name': 'the model',
};

/** What it means for each to be true, and to be false. */
const FLAGS: Record<string, [string, string]> = {
  'run.tainted': ['the run has read untrusted content', 'the run has read nothing untrusted'],
  'run.private': ['the run has read private data', 'the run has read nothing private'],
  'tool.builtIn': ['the tool is built in', 'the tool is not built in'],
  'tool.irreversible': ['the tool is irreversible', 'the tool is not irreversible'],
  'model.local': ['the model is local', 'the model is not local'],
};

const MEMBERS: Record<string, string> = { readers: 'reader', targets: 'target', addresses: 'address' };
const ORIGINS = { request: 'the request', trusted: 'a trusted record', untrusted: 'an untrusted source' };

function operandOf(operand: unknown): string {
  if (Array.isArray(operand)) return either.format(operand.map(operandOf));
  if (typeof operand === 'number') return number(operand);
  return Object(operand).$from ?? JSON.stringify(operand);
}

const TESTS: { [Name in Operator]: (operand: Required<Condition>[Name]) => string } = {
  eq: (value) => `is ${operandOf(value)}`,
  in: (values) => `is ${Array.isArray(values) ? '' : 'one of '}${operandOf(values)}`,
  gt: (bound) => `is more than ${operandOf(bound)}`,
  gte: (bound) => `is at least ${operandOf(bound)}`,
  lt: (bound) => `is less than ${operandOf(bound)}`,
  lte: (bound) => `is at most ${operandOf(bound)}`,
  glob: (patterns) => `fits ${operandOf(patterns)}`,
  origin: (origins) => `came from ${either.format([origins].flat().map((origin) => ORIGINS[origin]))}`,
  domain: (domains) => `is within ${either.format([domains].flat())}`,
  entitled: (is) => `${is ? 'may' : 'may not'} see what the run has read`,
  after: ({ tool, arg }) => `was the ${arg} of a call to ${tool} that succeeded`,
  exists: (does) => (does ? 'is given' : 'is missing'),
};

function testsIn({ not, optional: _optional, ...operands }: Condition): string {
  const tests = Object.entries(operands).map(([operator, operand]) => TESTS[operator as Operator](operand as never));
  return [...tests, ...(not ? [`is not one that ${testsIn(not)}`] : [])].join(' and ');
}

/** Of a fact with many values, an allow needs each one to pass, and an ask or a deny fires on any. */
export function conditionInWords({ allow }: Rule, fact: string, condition: Condition): string {
  const flag = FLAGS[fact];
  if (flag && typeof condition.eq === 'boolean' && Object.keys(condition).length === 1)
    return flag[condition.eq ? 0 : 1];
  const member = MEMBERS[fact] ?? (/\*|^addresses\./.test(fact) && `of ${fact}`);
  const subject = member ? `${allow ? 'each' : 'any'} ${member}` : (FACTS[fact] ?? fact);
  return `${subject}${condition.optional ? ', if given,' : ''} ${testsIn(condition)}`;
}

export function approvalInWords({ approvers = {}, expiresIn, allowSimilar }: Rule): string {
  const { roles = ['approver', 'admin'], count = 1, notOwner } = approvers;
  return [
    `${counted(count, 'person', 'people')} (${either.format(roles)})`,
    notOwner && "not the run's owner",
    expiresIn && `within ${expiresIn}`,
    allowSimilar === false && 'for every call',
  ]
    .filter(Boolean)
    .join(', ');
}

export function limitInWords({ max, sum, per = 'tenant', window }: Limit): string {
  const amount = sum ? `${number(max)} in ${sum}` : counted(max, 'call');
  return `At most ${amount} for ${per === 'tenant' ? 'the whole tenant' : `each ${per}`}, ${window ? `every ${window}` : 'in all'}`;
}
