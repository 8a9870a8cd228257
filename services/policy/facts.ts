// What the rules read of a call, and no more: arguments can run to megabytes.
import { isPlural, type Origin } from '#contracts/covenant';
import { type Findings, type Found, isBlank, isScalar, type Traced, tracedAt } from '#contracts/findings';
import { hostOf } from '#contracts/hosts';
import { type Json, type JsonObject, valueAt } from '#contracts/json';
import type { PolicyQuestion } from '#contracts/policy';
import type { Reading, Selection } from './selection.ts';

/** The facts as policies/conditions.rego and policies/members.rego read them. */
interface Input {
  facts: JsonObject;
  origins: Record<string, Origin[] | undefined>;
  hosts?: Record<string, string | undefined>;
  entitled?: Record<string, boolean | undefined>;
  after?: Record<string, Record<string, boolean | undefined>>;
  members?: Record<string, string[]>;
  blank?: Record<string, true>;
}

export interface Facts {
  input: Input;
  /** For a fact whose origin is read: the tool in whose trusted field a value of it lost its trust. */
  lapsed?: Record<string, string>;
}

type Member = Traced & Pick<Found, 'entitled' | 'lapsedIn'>;

/** Stands for a value that is there but whose content is not read. It is of no type that an operator accepts. */
const OPAQUE: Json = {};
const BLANK: Member = { value: undefined, origins: undefined };

function scalarOrOpaque(value: Json): Json {
  return isScalar(value) ? value : OPAQUE;
}

function isOrigin(value: Json | undefined): value is Origin {
  return value === 'request' || value === 'trusted' || value === 'untrusted';
}

/** The distinct origins of a scalar or of a non-empty list of scalars. Nothing else has any. */
function originsOf({ value, origins }: Member): Origin[] | undefined {
  if (!(Array.isArray(value) ? value.every(isScalar) : isScalar(value))) return undefined;
  const each = Array.isArray(value)
    ? value.map((_, index) => (Array.isArray(origins) ? origins[index] : origins))
    : [origins];
  return each.length > 0 && each.every(isOrigin) ? [...new Set(each)] : undefined;
}

function afterOf(fact: string, index: number, { after }: Findings): Record<string, boolean | undefined> {
  return Object.fromEntries(
    Object.entries(after?.[fact] ?? {}).map(([call, truths]) => [call, truths[index] ?? undefined]),
  );
}

function lapseOf({ value, lapsedIn }: Member, { lapsed }: Findings): string | undefined {
  return lapsedIn ?? lapsed?.find((entry) => [value].flat().includes(entry.value))?.tool;
}

function foundBy(fact: string, { found }: Findings): Member[] {
  const members = found?.[fact];
  // A tool that declares no readers, or a call with no targets, has left them out. Addresses are never left out.
  if (fact === 'readers' ? members === undefined : fact === 'targets' && members !== null && !members?.length) {
    return [BLANK];
  }
  if (!members) return [{ value: OPAQUE, origins: undefined }];
  return members.map(({ value, origin, ...rest }) => ({ ...rest, value: value ?? OPAQUE, origins: origin }));
}

function membersOf(fact: string, { args, origins, run, tool, model, findings }: PolicyQuestion): Member[] {
  if (fact.startsWith('args.')) return tracedAt(args, origins, fact);
  if (isPlural(fact)) return foundBy(fact, findings ?? {});
  return [{ value: valueAt({ run, tool, model } as JsonObject, fact), origins: undefined }];
}

function read(input: Input, name: string, member: Member, readings: Set<Reading>): void {
  const { value } = member;
  if (value === undefined) return;
  // Each reading of a value tells more than the one before, and replaces it.
  if (readings.has('presence')) input.facts[name] ??= OPAQUE;
  if (readings.has('value') && !Array.isArray(input.facts[name])) input.facts[name] = scalarOrOpaque(value);
  if (readings.has('members') && Array.isArray(value)) input.facts[name] = value.map(scalarOrOpaque);
  if (readings.has('origins')) input.origins[name] = originsOf(member);
  if (readings.has('host') && typeof value === 'string') put(input, 'hosts', name, hostOf(value));
  if (readings.has('entitled')) put(input, 'entitled', name, member.entitled);
}

/** A table is made only when it is needed, since the engine pays for every key that it parses. */
function put<Table extends keyof Input>(
  input: Input,
  table: Table,
  name: string,
  entry: Required<Input>[Table][string],
): void {
  input[table] = Object.assign(input[table] ?? {}, { [name]: entry }) as Input[Table];
}

export function factsFor(selections: Selection[], question: PolicyQuestion): Facts {
  const { findings = {} } = question;
  const facts: Facts = { input: { facts: {}, origins: {} } };
  const { input } = facts;
  for (const { reads, each } of selections) {
    for (const [fact, readings] of reads) {
      const members = membersOf(fact, question);
      const names = each.has(fact) && isPlural(fact) ? members.map((_, index) => `${fact}*${index}`) : undefined;
      if (names) put(input, 'members', fact, names);
      for (const [index, member] of members.entries()) {
        const name = names?.[index] ?? fact;
        if (each.has(fact) && isBlank(member)) put(input, 'blank', name, true);
        read(input, name, member, readings);
        if (readings.has('after')) put(input, 'after', name, afterOf(fact, index, findings));
        const tool = readings.has('origins') && lapseOf(member, findings);
        if (tool) facts.lapsed = { ...facts.lapsed, [fact]: tool };
      }
    }
  }
  return facts;
}
