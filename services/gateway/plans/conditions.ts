// A step's `when` is written in the covenant's condition language, and so is judged where that is: by the policy service.
import type { Condition } from '#contracts/covenant';
import { digestOf, type Json, type JsonObject } from '#contracts/json';
import { isObject } from '#contracts/json-text';
import type { PlanStep } from '#contracts/plan';
import type { Layer, Origins } from '#contracts/policy';
import { Problem } from '#contracts/problems';
import type { Outside } from '../gate/pass.ts';
import type { Restrictions } from '../gate/restrictions.ts';
import { lookUp, parseExactly, type Scope, withTraced } from './fill.ts';
import { usesOfCondition } from './references.ts';
import { mapMembers, StepFault, sourcesOf } from './value.ts';

/**
 * What the condition reads becomes the arguments of a call that is never made. An allow rule holds only if the
 * condition is plainly true, and a deny rule is escaped only if it is plainly false. Throws if it is neither.
 */
export async function holds(decide: Outside['decide'], step: PlanStep, scope: Scope): Promise<boolean> {
  const references = [...new Set(usesOfCondition(step).map(({ reference }) => reference))];
  if (references.length === 0) return true;
  const nameOf = (reference: string): string => `v${references.indexOf(reference)}`;
  const renamed = (condition: Json): Json =>
    isObject(condition)
      ? mapMembers(condition, (operand, key) => (key === '$from' ? `args.${nameOf(`${operand}`)}` : renamed(operand)))
      : condition;
  const when = Object.fromEntries(
    Object.entries(step.when ?? {}).map(([fact, test]) => [`args.${nameOf(fact)}`, renamed(test as Json) as Condition]),
  );

  const args: JsonObject = {};
  const origins: Record<string, Origins> = {};
  for (const reference of references) {
    const found = lookUp(scope, reference);
    if (!found) continue;
    // No operator reads into an object.
    const value = found.json.startsWith('{') ? {} : parseExactly(scope, found, reference);
    args[nameOf(reference)] = value;
    origins[nameOf(reference)] = withTraced(sourcesOf(value, found.trust), 'untrusted');
  }

  const ifTrue: Layer = { name: 'the plan', rules: [{ allow: '*', when }], unnamed: 'deny' };
  const ifFalse: Layer = { name: 'the plan', rules: [{ deny: '*', when }], unnamed: 'allow' };
  const [covenant, capability] = [digestOf(ifTrue), digestOf(ifFalse)];
  const question = {
    tool: { name: '$plan.when', kind: 'plan', access: 'read' as const },
    args,
    origins,
    run: { owner: '', context: {}, tainted: false, private: false },
    covenantVersion: 0,
    covenant: [covenant],
    capability: [capability],
  };
  const reply = await decide(question, [{ layers: { [covenant]: ifTrue, [capability]: ifFalse } } as Restrictions], 0);
  if ('failure' in reply) throw new Problem('policy_unavailable', reply.failure, { retryAfterSeconds: 1 });
  if (reply.covenant.verdict === 'allow') return true;
  if (reply.capability.verdict === 'allow') return false;

  const missing = references.filter((reference) => !(nameOf(reference) in args));
  const why = missing.length > 0 ? `there is nothing at ${missing.join(', ')}` : 'a value is not of the type it tests';
  throw new StepFault(`Its condition is neither true nor false: ${why}.`);
}
