// JSON.parse silently changes some documents: it rounds numbers and drops repeated keys. These are refused instead.
import { getLocation, printParseErrorCode, visit } from 'jsonc-parser';
import { isExact } from './exact-number.ts';
import type { Json } from './json.ts';
import { endOfString } from './json-text.ts';
import { limits } from './limits.ts';
import { invalid, Problem } from './problems.ts';

/** The start of the next token, and the whole of it unless it is a string. */
const TOKEN = /["{}[\]]|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/g;
const BEFORE_VALUE = /[ \t\n\r]*:/y;
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F]/;

/** Throws for what JSON.parse would let through. It leaves syntax to that, and steps over strings without reading them. */
function checkTokens(text: string): void {
  const refuse = (offset: number, message: string, steps = Number.POSITIVE_INFINITY): never => {
    throw invalid([{ path: getLocation(text, offset).path.slice(0, steps), message }]);
  };
  const mayBeIllFormed = SURROGATE_ESCAPE.test(text) || !text.isWellFormed();
  const open: (Set<string> | undefined)[] = [];
  let values = 0;

  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const { 0: token, index: start } = match;
    if (token === '}' || token === ']') {
      if (open.length === 0) return;
      open.pop();
      continue;
    }
    if (token === '"') {
      const end = endOfString(text, start);
      TOKEN.lastIndex = BEFORE_VALUE.lastIndex = end;
      if (BEFORE_VALUE.test(text)) {
        const written = text.slice(start + 1, end - 1);
        const key: string = written.includes('\\') ? JSON.parse(`"${written}"`) : written;
        if (!key.isWellFormed()) refuse(start + 1, 'has a key with half of a surrogate pair', -1);
        if (open.at(-1)?.has(key)) refuse(start + 1, 'is given twice');
        open.at(-1)?.add(key);
        continue;
      }
      if (mayBeIllFormed && !JSON.parse(text.slice(start, end)).isWellFormed()) {
        refuse(start, 'holds half of a surrogate pair');
      }
    } else if (token === '{' || token === '[') {
      if (open.push(token === '{' ? new Set() : undefined) > limits.jsonDepth) {
        refuse(start, `nests deeper than ${limits.jsonDepth} levels`, 4);
      }
    } else if (token < 'a' && !isExact(token)) {
      refuse(start, 'is a number that would be rounded; send it as a string');
    }
    if (++values > limits.jsonValues) {
      throw new Problem('too_large', `The body holds more than ${limits.jsonValues} values.`);
    }
  }
}

/** JSON.parse quotes the text in its errors, and gives no line. */
function refuseSyntax(text: string): never {
  const onError = (code: number, _offset: number, _length: number, line: number, column: number): never => {
    const fault = printParseErrorCode(code)
      .replace(/(?<=.)[A-Z]/g, ' $&')
      .toLowerCase();
    throw new Problem('invalid_request', `Not JSON: ${fault} at line ${line + 1}, column ${column + 1}.`);
  };
  visit(text, { onError }, { disallowComments: true });
  throw new Problem('invalid_request', 'Not JSON.');
}

export function parseStrictJson(text: string): Json {
  try {
    checkTokens(text);
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof Problem) throw error;
    refuseSyntax(text);
  }
}
