// JSON.parse silently changes some documents: it rounds numbers and drops repeated keys. These are refused instead.
import Big from 'big.js';
import { printParseErrorCode, visit } from 'jsonc-parser';
import type { Json } from './json.ts';
import { limits } from './limits.ts';
import { invalid, type Path, Problem } from './problems.ts';

/** Whether a number literal survives being read as a double. Both the shortest and the 17-digit spelling do. */
export function isExact(literal: string): boolean {
  // A double holds any fifteen digits.
  if (literal.length <= 15 && !/e/i.test(literal)) return true;
  const value = Number(literal);
  if (String(value) === literal) return true;
  return Number.isFinite(value) && (Big(literal).eq(value) || Big(literal).eq(value.toPrecision(17)));
}

export function parseStrictJson(text: string): Json {
  const open: Set<string>[] = [];
  const refuse = (path: Path, message: string): never => {
    throw invalid([{ path, message }]);
  };
  let values = 0;
  const count = (): void => {
    if (++values > limits.jsonValues) {
      throw new Problem('too_large', `The body holds more than ${limits.jsonValues} values.`);
    }
  };
  const enter = (_offset: number, _length: number, _line: number, _column: number, path: () => Path): void => {
    count();
    if (open.push(new Set()) > limits.jsonDepth) {
      refuse(path().slice(0, 4), `nests deeper than ${limits.jsonDepth} levels`);
    }
  };
  const leave = (): void => void open.pop();

  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(key, _offset, _length, _line, _column, path) {
        if (!key.isWellFormed()) refuse(path(), 'has a key with half of a surrogate pair');
        if (open.at(-1)?.has(key)) refuse([...path(), key], 'is given twice');
        open.at(-1)?.add(key);
      },
      onLiteralValue(value: unknown, offset, length, _line, _column, path) {
        count();
        if (typeof value === 'string' && !value.isWellFormed()) refuse(path(), 'holds half of a surrogate pair');
        if (typeof value === 'number' && !isExact(text.slice(offset, offset + length))) {
          refuse(path(), 'is a number that would be rounded; send it as a string');
        }
      },
      onError(code, _offset, _length, line, column) {
        const fault = printParseErrorCode(code)
          .replace(/(?<=.)[A-Z]/g, ' $&')
          .toLowerCase();
        throw new Problem('invalid_request', `Not JSON: ${fault} at line ${line + 1}, column ${column + 1}.`);
      },
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}
