// Fills in a plan's references, and says exactly where each part of the result came from.
import type { Json } from '#contracts/json';
import { isObject } from '#contracts/json-text';
import { limits } from '#contracts/limits';
import type { Origins } from '#contracts/policy';
import { Problem } from '#contracts/problems';
import { parseStrictJson } from '#contracts/strict-json';
import { isLiteral, PLACEHOLDER } from './references.ts';
import { mapMembers, type Source, type Sources, StepFault, sourcesOf, trustOf, Value } from './value.ts';

export interface Filled {
  value: Json;
  sources: Sources;
}

export interface Scope {
  /** By the first word of a reference. */
  roots: Map<string, Value | undefined>;
  /** The source of what is written in the plan itself. */
  literal: 'trusted' | 'traced';
  /** How many more characters may be copied. The items of one step share this. */
  room: { left: number };
}

export function lookUp({ roots }: Scope, reference: string): Value | undefined {
  const [root, ...path] = reference.split('.');
  return roots.get(root as string)?.at(path);
}

function take(scope: Scope, reference: string): Value {
  const found = lookUp(scope, reference);
  if (!found) throw new StepFault(`There is nothing at ${reference}.`);
  return found;
}

function spend({ room }: Scope, length: number): void {
  room.left -= length;
  if (room.left < 0) throw new StepFault(`Filled in, it is over the limit of ${limits.argumentBytes} bytes.`);
}

export function parseExactly(scope: Scope, { json }: Value, reference: string): Json {
  spend(scope, json.length);
  try {
    return parseStrictJson(json);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new StepFault(`${reference} cannot be copied exactly: ${error.message} {{${reference}}} gives it as text.`);
  }
}

/** A text is as good as its worst part. */
function fillText(template: string, scope: Scope): Filled {
  const parts = template.split(PLACEHOLDER).flatMap((part, at): { text: string; source: Source }[] => {
    if (at % 2 === 0) return part === '' ? [] : [{ text: part, source: scope.literal }];
    const { json, source } = take(scope, part.trim());
    spend(scope, json.length);
    return [{ text: json.startsWith('"') ? JSON.parse(json) : json, source }];
  });
  const value = parts
    .map(({ text }) => text)
    .join('')
    .toWellFormed();
  if (parts.length < 2) return { value, sources: parts[0]?.source ?? scope.literal };
  const isSound = parts.every(({ source }) => source === 'trusted' || source === 'request');
  return { value, sources: isSound ? 'trusted' : 'untrusted' };
}

export function fill(template: Json, scope: Scope): Filled {
  if (typeof template === 'string') return fillText(template, scope);
  if (typeof template !== 'object' || template === null) return { value: template, sources: scope.literal };
  if (isObject(template) && '$from' in template) {
    const reference = template.$from as string;
    if ('default' in template && !lookUp(scope, reference)) return fill(template.default as Json, scope);
    const found = take(scope, reference);
    const value = parseExactly(scope, found, reference);
    return { value, sources: sourcesOf(value, found.trust) };
  }
  if (isLiteral(template)) return { value: template.$literal, sources: scope.literal };
  const members = mapMembers(template, (member) => fill(member, scope));
  return { value: mapMembers(members, ({ value }) => value), sources: mapMembers(members, ({ sources }) => sources) };
}

/** The items of a fan-out. A list that is referred to stays as text, so a number that no call uses does no harm. */
export function itemsOf(each: Json, scope: Scope): Value[] {
  let list = isObject(each) ? lookUp(scope, each.$from as string) : undefined;
  if (!list) {
    const { value, sources } = fill(each, scope);
    list = Value.of(value, trustOf(sources));
  }
  if (!list.isList) throw new StepFault('What each refers to is not a list.');
  return [...list.members.values()];
}

/** Replaces each `traced` with what tracing found at the same place. */
export function withTraced(sources: Sources, traced: Origins): Origins {
  if (typeof sources === 'string') return sources === 'traced' ? traced : sources;
  return mapMembers(sources, (member, key) =>
    withTraced(member, typeof traced === 'string' ? traced : Object(traced)[key]),
  );
}
