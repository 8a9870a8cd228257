// What a model wrote, made safe to act on and to send back: a strict provider refuses a whole conversation for one
// call with a broken name, a repeated id or arguments that are not an object.
import type { JsonObject } from '#contracts/json';
import { isObject } from '#contracts/json-text';
import type { Generation, Part, ToolCallPart } from '#contracts/models';
import { Problem } from '#contracts/problems';
import { parseStrictJson } from '#contracts/strict-json';
import { RunFailure } from '../work.ts';
import { textPart } from './prompts.ts';

const PLAIN_ID = /^[\w-]{1,40}$/;

export interface Call {
  id: string;
  /** As the conversation has it. */
  name: string;
  /** As the model wrote it. */
  written: Pick<ToolCallPart, 'name' | 'input'>;
  args: JsonObject;
  /** Why its arguments could not be read. */
  fault?: string;
}

export interface Reply {
  content: Part[];
  calls: Call[];
  text: string;
  cutOff: boolean;
}

function argumentsIn(input: string, cutOff: boolean): Pick<Call, 'args' | 'fault'> {
  // Some providers send nothing for a call that takes no arguments.
  if (!input.trim() && !cutOff) return { args: {} };
  try {
    const args = parseStrictJson(input);
    return isObject(args) ? { args } : { args: {}, fault: 'They must be a JSON object.' };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { args: {}, fault: cutOff ? 'They were cut off at your output limit, so write less.' : error.message };
  }
}

/** `ids` are those that the conversation has used, and gains those of this reply. */
export function replyOf({ content: parts, text, finish }: Generation, ids: Set<string>): Reply {
  if (finish === 'filtered') throw new RunFailure("The model's provider withheld its reply, by a content filter.");
  const cutOff = finish === 'length';
  const calls: Call[] = [];
  const content = parts.flatMap((part): Part[] => {
    if (part.type === 'text' && !part.text.trim() && !part.opaque) return [];
    if (part.type !== 'tool-call') return [part];
    let id = part.id;
    for (let next = ids.size; !PLAIN_ID.test(id) || ids.has(id); next++) id = `call_${next}`;
    ids.add(id);
    const name = part.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
    const { args, fault } = argumentsIn(part.input, cutOff);
    calls.push({ id, name, written: part, args, fault });
    return [{ ...part, id, name, input: fault || !part.input.trim() ? '{}' : part.input }];
  });
  if (calls.length === 0 && !text.trim()) content.push(textPart('(nothing)'));
  return { content, calls, text, cutOff };
}
