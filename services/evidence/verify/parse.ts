// From a line of text to a value of a known shape, or a fault.
import Type, { type Static, type TObject, type TSchema } from 'typebox';
import { EvidenceEvent } from '#contracts/events';
import { canonical } from '#contracts/json';
import { Problem } from '#contracts/problems';
import { Fault } from '#contracts/proof/fault';
import { Count, Form, Id } from '#contracts/shapes';
import { parse } from '#contracts/validate';

/** Every line has a time, and a pattern is far quicker to check than the date-time format. */
const time = Form('^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)$', 'an RFC 3339 time');

/** What every event has, whichever release wrote it. */
const AnyEvent = Type.Object({
  type: Type.String(),
  seq: Count,
  time,
  runId: Type.Optional(Id),
  runSeq: Type.Optional(Count),
});
export type AnyEvent = Static<typeof AnyEvent>;

/** A ledger outlives the verifier that reads it, so a later release may add fields as well as types. */
const knownShapes = new Map<unknown, TSchema>(
  (EvidenceEvent as unknown as { oneOf: TObject<{ type: Type.TLiteral<string> }>[] }).oneOf.map(({ properties }) => [
    properties.type.const,
    Type.Object({ ...properties, time }),
  ]),
);

export function isKnown(event: AnyEvent): event is EvidenceEvent {
  return knownShapes.has(event.type);
}

/** A first look at a text that may not be JSON at all. */
export function fieldsOf(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    if (text.trim() === '') throw new Fault('The line is blank.');
    throw new Fault(`The line is not JSON${text.endsWith('}') ? '' : ': it may have been cut short'}.`);
  }
}

/** `what` finishes the sentence "The line is not …". */
export function parseAs<Schema extends TSchema>(schema: Schema, value: unknown, what: string): Static<Schema> {
  try {
    return parse(schema, value);
  } catch (error) {
    throw error instanceof Problem ? new Fault(`The line is not ${what}: ${error.message}`) : error;
  }
}

export function parseEvent(value: unknown): AnyEvent {
  const shape = knownShapes.get((value as Partial<AnyEvent> | null)?.type) ?? AnyEvent;
  return parseAs(shape, value, 'a well-formed event') as AnyEvent;
}

export function leafOf(event: unknown): string {
  try {
    return canonical(event);
  } catch {
    throw new Fault('The event has no RFC 8785 form.');
  }
}

const QUICK_DEPTH = 8;

function keysAscend(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (depth === 0) return false;
  if (Array.isArray(value)) return value.every((item) => keysAscend(item, depth - 1));
  let previous = '';
  for (const key in value) {
    if (key < previous || !keysAscend((value as Record<string, unknown>)[key], depth - 1)) return false;
    previous = key;
  }
  return true;
}

/** Only a canonical line has one reading: JSON.parse hides a repeated key, and another parser might take the other. */
export function isCanonical(text: string, value: unknown): boolean {
  // With its keys in order and no half of a surrogate pair, JSON.stringify writes the RFC 8785 form, and much faster.
  const ordinary = keysAscend(value, QUICK_DEPTH) && !text.includes('\\ud');
  return text === (ordinary ? JSON.stringify(value) : leafOf(value));
}
