// Reads the JSON that a model wrote. Its numbers are exact, or it is refused.
import type { Json, JsonObject } from '#contracts/json';
import { limits } from '#contracts/limits';
import { describeField, Problem } from '#contracts/problems';
import { parseStrictJson } from '#contracts/strict-json';
import { compileToolSchema } from '#infra/tool-schema';

/** The value, or why there is none, in words that the model can act on. */
export type Read<Value = Json> = { value: Value } | { fault: string };

const FENCED = /^```(?:json)?\n(.*)\n```$/s;

export function jsonIn(text: string): Read {
  try {
    return { value: parseStrictJson(text.trim().replace(FENCED, '$1')) };
  } catch (error) {
    if (error instanceof Problem) return { fault: `Your answer must be JSON, and nothing else. ${error.message}` };
    throw error;
  }
}

export function shapedIn(text: string, schema: JsonObject): Read {
  const read = jsonIn(text);
  if ('fault' in read) return read;
  const fit = compileToolSchema(schema, false)(read.value as JsonObject, limits.schemaCheckMs);
  if (fit === 'fits') return read;
  const fault = fit === 'timed out' ? 'it took too long to check' : describeField({ ...fit, path: fit.path.slice(1) });
  return { fault: `Your answer does not fit its schema: ${fault}. Answer again.` };
}
