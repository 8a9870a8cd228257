// JSON-RPC 2.0 as text: what a message asks for, and how a problem is said.
import Type, { type Static } from 'typebox';
import { membersOf } from '#contracts/json-text';
import { Problem } from '#contracts/problems';
import { Strict } from '#contracts/shapes';
import { type RpcError, type RpcId, socketLimits } from '#contracts/socket';
import { parseStrictJson } from '#contracts/strict-json';
import { parse } from '#contracts/validate';

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

const Request = Strict({
  jsonrpc: Type.Literal('2.0'),
  method: Type.String({ maxLength: 200 }),
  id: Type.Optional(Type.Unsafe<RpcId>({ type: ['string', 'number', 'null'], maxLength: 200 })),
  params: Type.Optional(Type.Unsafe<object>({ type: ['object', 'array'] })),
});

/** Without an `id` it is a notification, and is not answered. */
export type Call = Static<typeof Request> & { bytes: number };

export interface Refusal {
  id?: RpcId;
  error: RpcError;
}

export function errorOf(problem: Problem, code?: number): RpcError {
  const data = problem.toJSON();
  const standard = { invalid_request: INVALID_PARAMS, internal: INTERNAL_ERROR }[data.code as string];
  return { code: code ?? standard ?? data.status, message: data.detail, data };
}

/** The id of a call that was refused, if it can be given back as it was written. */
function idIn(text: string): RpcId | undefined {
  if (!text.trimStart().startsWith('{')) return null;
  try {
    const written = membersOf(text).get('id');
    if (written === undefined) return undefined;
    return /^(-?\d{1,15}|".{0,200}")$/s.test(written) ? JSON.parse(written) : null;
  } catch {
    return null;
  }
}

/** A fault in its `params` is the operation's, and for a notification goes unsaid. Any other is the request's. */
function refusalFor(fault: Problem, text: string): Refusal {
  const isInParams =
    (fault.extensions.errors?.[0]?.path[0] ?? 'params') === 'params' && text.trimStart().startsWith('{');
  if (isInParams) return { id: idIn(text), error: errorOf(fault) };
  return { id: idIn(text) ?? null, error: errorOf(fault, INVALID_REQUEST) };
}

function callOf(value: unknown, text: string): Call | Refusal {
  try {
    return Object.assign(parse(Request, value), { bytes: Buffer.byteLength(text) });
  } catch (fault) {
    return { id: idIn(text) ?? null, error: errorOf(fault as Problem, INVALID_REQUEST) };
  }
}

function readMember(text: string): Call | Refusal {
  try {
    return callOf(parseStrictJson(text), text);
  } catch (fault) {
    return refusalFor(fault as Problem, text);
  }
}

function readBatch(text: string, length: number): (Call | Refusal)[] | Refusal {
  if (length > 0 && length <= socketLimits.batchCalls) return [...membersOf(text).values()].map(readMember);
  const fault = new Problem('invalid_request', `A batch holds 1 to ${socketLimits.batchCalls} calls.`);
  return { id: null, error: errorOf(fault, INVALID_REQUEST) };
}

/** For a message that strict JSON refused. What is too large or too deep is not parsed again to look for its calls. */
function readFaulty(text: string, fault: Problem): (Call | Refusal)[] | Refusal {
  if (fault.code === 'too_large' || fault.message.includes(' nests deeper ')) return refusalFor(fault, text);
  try {
    const value: unknown = JSON.parse(text);
    return Array.isArray(value) ? readBatch(text, value.length) : refusalFor(fault, text);
  } catch {
    return { id: null, error: errorOf(fault, PARSE_ERROR) };
  }
}

/** One call, or a batch. A number that would be rounded, or a repeated key, refuses only the call that holds it. */
export function readMessage(text: string): Call | Refusal | (Call | Refusal)[] {
  try {
    const value = parseStrictJson(text);
    return Array.isArray(value) ? readBatch(text, value.length) : callOf(value, text);
  } catch (fault) {
    return readFaulty(text, fault as Problem);
  }
}
