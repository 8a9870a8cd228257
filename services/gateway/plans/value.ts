// What references find. A value stays JSON text until a call needs it, so that its numbers are never rounded.
import type { Origin } from '#contracts/covenant';
import { agrees, isUnder, type Json } from '#contracts/json';
import { membersOf } from '#contracts/json-text';

/** `traced` stands for what an agent wrote, which is traced by its value like any other argument. */
export type Source = Origin | 'traced';
export type Sources = Source | Sources[] | { [key: string]: Sources };

/** One source for the whole of a value, or the way to each member's. */
export type Trust = Source | ((key: string) => Trust);

/** A step cannot be done as it is written. The message says why. */
export class StepFault extends Error {}

export class Value {
  readonly json: string;
  readonly trust: Trust;
  #members: Map<string, Value> | undefined;

  constructor(json: string, trust: Trust) {
    this.json = json;
    this.trust = trust;
  }

  static of(value: Json, trust: Trust): Value {
    return new Value(JSON.stringify(value), trust);
  }

  static list(items: Value[]): Value {
    return new Value(`[${items.map(({ json }) => json)}]`, (key) => items[Number(key)]?.trust ?? 'untrusted');
  }

  get isList(): boolean {
    return this.json.startsWith('[');
  }

  get members(): Map<string, Value> {
    const { json, trust } = this;
    this.#members ??= new Map(
      [...(/^[[{]/.test(json) ? membersOf(json) : [])].map(([key, text]) => [
        `${key}`,
        new Value(text, below(trust, `${key}`)),
      ]),
    );
    return this.#members;
  }

  /** Of all of it. */
  get source(): Source {
    return typeof this.trust === 'string' ? this.trust : 'untrusted';
  }

  /** In a list, `*` stands for every item, and `length` for how many there are. */
  at([key, ...rest]: string[]): Value | undefined {
    if (key === undefined) return this;
    if (!this.isList || (key !== '*' && key !== 'length')) return this.members.get(key)?.at(rest);
    if (key === 'length') return Value.of(this.members.size, this.source).at(rest);
    const items = [...this.members.values()].map((item) => item.at(rest));
    return items.every((item) => item !== undefined) ? Value.list(items) : undefined;
  }
}

function below(trust: Trust, key: string): Trust {
  return typeof trust === 'string' ? trust : trust(key);
}

export function trustOf(sources: Sources): Trust {
  if (typeof sources === 'string') return sources;
  return (key) => trustOf(Object.hasOwn(sources, key) ? Object(sources)[key] : 'untrusted');
}

/** Trusts what is at or under these paths, in which `*` stands for any key. */
export function trustOfFields(fields: string[][], path: string[] = []): Trust {
  if (isUnder(fields, path)) return 'trusted';
  return fields.some((field) => agrees(field, path)) ? (key) => trustOfFields(fields, [...path, key]) : 'untrusted';
}

/** The same shape, with each member changed. A key such as `__proto__` stays a key. */
export function mapMembers<From, To>(
  value: From[] | { [key: string]: From },
  change: (member: From, key: string) => To,
): To[] | { [key: string]: To } {
  if (Array.isArray(value)) return value.map((member, index) => change(member, `${index}`));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, change(member, key)]));
}

export function sourcesOf(value: Json, trust: Trust): Sources {
  if (typeof trust === 'string') return trust;
  if (typeof value !== 'object' || value === null) return 'untrusted';
  return mapMembers(value, (member, key) => sourcesOf(member, trust(key)));
}
