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

function refusal(fault: unknown, code: number | undefined, id: RpcId | undefined): Refusal {
  if (!(fault instanceof Problem)) throw fault;
  return { id, error: errorOf(fault, code) };
}

/** The id of a call that is JSON and was refused, if it can be given back as it was written. */
function idIn(text: string): RpcId | undefined {
  if (!text.trimStart().startsWith('{')) return null;
  const written = membersOf(text).get('id');
  if (written === undefined) return undefined;
  const isSafe = /^(-?\d{1,15}|".{0,200}")$/s.test(written);
  return isSafe ? JSON.parse(written) : null;
}

/** For text that is known to be JSON. */
function readCall(text: string): Call | Refusal {
  let value: unknown;
  try {
    value = parseStrictJson(text);
  } catch (fault) {
    const isInParams = fault instanceof Problem && (fault.extensions.errors?.[0]?.path[0] ?? 'params') === 'params';
    return isInParams ? refusal(fault, undefined, idIn(text)) : refusal(fault, INVALID_REQUEST, idIn(text) ?? null);
  }
  return callOf(value, text);
}

function callOf(value: unknown, text: string): Call | Refusal {
  try {
    return Object.assign(parse(Request, value), { bytes: Buffer.byteLength(text) });
  } catch (fault) {
    return refusal(fault, INVALID_REQUEST, idIn(text) ?? null);
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** One call, or a batch. A number that would be rounded, or a repeated key, refuses only the call that holds it. */
export function readMessage(text: string): Call | Refusal | (Call | Refusal)[] {
  try {
    const value = parseStrictJson(text);
    if (!Array.isArray(value)) return callOf(value, text);
  } catch (fault) {
    // What is too large or too deep is not parsed again to find its calls.
    const { code, message } = fault as Problem;
    const isHeavy =
      code === 'too_large' || (text.length > socketLimits.strangerBytes && / nests deeper /.test(message));
    if (isHeavy) return refusal(fault, INVALID_REQUEST, null);
    if (!isJson(text)) return refusal(fault, PARSE_ERROR, null);
    if (!text.trimStart().startsWith('[')) return readCall(text);
  }
  const members = [...membersOf(text).values()];
  if (members.length > 0 && members.length <= socketLimits.batchCalls) return members.map(readCall);
  const fault = new Problem('invalid_request', `A batch holds 1 to ${socketLimits.batchCalls} calls.`);
  return refusal(fault, INVALID_REQUEST, null);
}
