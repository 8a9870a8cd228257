import { hash, randomUUID } from 'node:crypto';
import canonicalize from 'canonicalize';

export type Scalar = string | number | boolean | null;
export type Json = Scalar | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const FEW_KEYS = 24;
const UNUSUAL = Symbol('unusual');
const DIGIT_FIRST = /^\d/;

/** Array's own sort sets up a kilobyte of state, which for a few keys is most of the work. */
function sortedKeys(value: object): string[] {
  const keys = Object.keys(value);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

/** A copy that JSON.stringify writes in RFC 8785 form, if there is one: objects cannot keep every key in order. */
function sorted(value: unknown): unknown {
  if (typeof value === 'string') return value.isWellFormed() ? value : UNUSUAL;
  if (typeof value === 'number') return Number.isFinite(value) ? value : UNUSUAL;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map(sorted);
    return items.includes(UNUSUAL) ? UNUSUAL : items;
  }
  if ('toJSON' in value) return UNUSUAL;
  const copy: Record<string, unknown> = {};
  for (const key of sortedKeys(value)) {
    const member = sorted((value as JsonObject)[key]);
    if (member === UNUSUAL || DIGIT_FIRST.test(key) || key === '__proto__' || !key.isWellFormed()) return UNUSUAL;
    if (member !== undefined) copy[key] = member;
  }
  return copy;
}

/** The RFC 8785 form of a value. The engine's own serialiser is twice as quick, where it can be made to agree. */
export function canonical(value: unknown): string {
  const copy = sorted(value);
  return copy === UNUSUAL ? (canonicalize(value) as string) : JSON.stringify(copy);
}

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}

/** The value at a dotted path, such as `args.items.0.sku`. Only a document's own data is found. */
export function valueAt(root: Json | undefined, path: string): Json | undefined {
  let value = root;
  for (const key of path.split('.')) {
    if (typeof value !== 'object' || value === null) return undefined;
    if (!Object.prototype.propertyIsEnumerable.call(value, key)) return undefined;
    value = (value as JsonObject)[key];
  }
  return value;
}

type Keys = readonly (string | number)[];

/** Whether a pattern, in which `*` is any key, and a path go the same way for as long as both last. */
export function agrees(pattern: string[], path: Keys): boolean {
  return pattern.every((segment, index) => index >= path.length || segment === '*' || segment === `${path[index]}`);
}

/** Whether a path is at or under one of these patterns. This is what makes a field trusted. */
export function isUnder(patterns: string[][], path: Keys): boolean {
  return patterns.some((pattern) => pattern.length <= path.length && agrees(pattern, path));
}

export function* scalarsOf(value: Json): Generator<Scalar> {
  if (typeof value !== 'object' || value === null) yield value;
  else for (const member of Object.values(value)) yield* scalarsOf(member);
}

const placeholder = randomUUID();
const quotedPlaceholder = `"${placeholder}"`;
let spliced: string[] = [];

/** JSON text that `stringify` passes through untouched, so that an upstream's large numbers are never rounded. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toJSON(): string {
    spliced.push(this.text);
    return placeholder;
  }
}

export function stringify(value: unknown): string {
  spliced = [];
  const text = JSON.stringify(value);
  let at = 0;
  return spliced.length === 0 ? text : text.replaceAll(quotedPlaceholder, () => spliced[at++] as string);
}
