import { hash, randomUUID } from 'node:crypto';
import canonicalize from 'canonicalize';

export type Scalar = string | number | boolean | null;
export type Json = Scalar | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** The RFC 8785 form of a value. */
export function canonical(value: unknown): string {
  return canonicalize(value) as string;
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

export function* scalarsOf(value: Json): Generator<Scalar> {
  if (typeof value !== 'object' || value === null) yield value;
  else for (const member of Object.values(value)) yield* scalarsOf(member);
}

const placeholder = randomUUID();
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
  return text.replaceAll(`"${placeholder}"`, () => spliced.shift() as string);
}
