// What the rules read of a call, and no more: arguments can run to megabytes.
import type { Origin } from '#contracts/covenant';
import { type Json, type JsonObject, valueAt } from '#contracts/json';
import type { PolicyQuestion } from '#contracts/policy';
import type { Reading, Selection } from './selection.ts';

/** The facts as policies/conditions.rego reads them. */
export interface Facts {
  facts: JsonObject;
  origins: Record<string, Origin[] | undefined>;
}

/** Stands for a value that is there but whose content is not read. It is of no type that an operator accepts. */
const OPAQUE: Json = {};

function isScalar(value: Json): boolean {
  return typeof value !== 'object' || value === null;
}

function scalarOrOpaque(value: Json): Json {
  return isScalar(value) ? value : OPAQUE;
}

/** One step down a tree of origins, in which a string stands for its whole branch. */
function branchOf(origins: Json | undefined, key: string): Json | undefined {
  return typeof origins === 'string' ? origins : valueAt(origins, key);
}

function isOrigin(value: Json | undefined): value is Origin {
  return value === 'request' || value === 'trusted' || value === 'untrusted';
}

/** The distinct origins of a scalar or of a non-empty list of scalars. Nothing else has any. */
function originsOf(fact: string, value: Json, { origins }: PolicyQuestion): Origin[] | undefined {
  if (!(Array.isArray(value) ? value.every(isScalar) : isScalar(value))) return undefined;
  const branch = fact.split('.').slice(1).reduce(branchOf, origins);
  const each = Array.isArray(value)
    ? value.map((_, index) => (Array.isArray(branch) ? branch[index] : branch))
    : [branch];
  return each.length > 0 && each.every(isOrigin) ? [...new Set(each)] : undefined;
}

export function factsFor(selections: Selection[], question: PolicyQuestion): Facts {
  const { args, run, tool } = question;
  const facts: JsonObject = {};
  const origins: Facts['origins'] = {};
  const read = (reading: Reading, use: (fact: string, value: Json) => void): void => {
    const wanted = new Set<string>();
    for (const { reads } of selections) for (const fact of reads[reading]) wanted.add(fact);
    for (const fact of wanted) {
      const value = valueAt({ args, run, tool }, fact);
      if (value !== undefined) use(fact, value);
    }
  };

  // Each reading of a fact tells more than the one before, and replaces it.
  read('presence', (fact) => {
    facts[fact] = OPAQUE;
  });
  read('value', (fact, value) => {
    facts[fact] = scalarOrOpaque(value);
  });
  read('members', (fact, value) => {
    if (Array.isArray(value)) facts[fact] = value.map(scalarOrOpaque);
  });
  read('origins', (fact, value) => {
    origins[fact] = originsOf(fact, value, question);
  });
  return { facts, origins };
}
