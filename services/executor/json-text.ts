// Works on JSON as text, because parsing it would round large numbers. Nothing here recurses, however deep the text.
import type { Json } from '#contracts/json';
import { eachToken } from '#contracts/json-text';
import { limits } from '#contracts/limits';

export { eachToken, isObject, membersOf, repeatsAKey } from '#contracts/json-text';

const SURROGATE_ESCAPE = /\\ud[89a-f]/i;
const ESCAPE_OR_LONE_SURROGATE = /\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)/gi;

export function parseOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether valid JSON stays within `limits.jsonDepth` when it is put `inside` so many more levels. */
export function isShallow(json: string, inside = 0): boolean {
  const room = limits.jsonDepth - inside;
  if (json.length <= 2 * room) return true;
  let shallow = true;
  eachToken(json, (first, _start, _end, depth) => {
    if (depth >= room && (first === '{' || first === '[')) shallow = false;
  });
  return shallow;
}

/** Replaces each escaped half of a surrogate pair with U+FFFD, since no Unicode text can hold one. */
export function wellFormed(json: string): string {
  if (!SURROGATE_ESCAPE.test(json)) return json;
  return json.replace(ESCAPE_OR_LONE_SURROGATE, (match, lone?: string) => (lone ? '\\ufffd' : match));
}
