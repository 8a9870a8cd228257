// YAML as people write it. It loads no schema, so that the console can read a covenant as the CLI does.
import { type Document, isAlias, isCollection, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { isExact } from './exact-number.ts';
import type { Path } from './problems.ts';

export interface Fault {
  line: number;
  message: string;
}

export interface ParsedYaml {
  /** Undefined if there are faults. */
  value: unknown;
  faults: Fault[];
  lineOf(field: Path): number;
}

/** Where a path's last key is written, or else the nearest thing around it that is. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    if (!isCollection(node)) break;
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === `${key}`)
      : undefined;
    node = pair ? pair.value : node.get(key, true);
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}

/** Reads YAML or JSON, and can say on which line any part of it is written. */
export function parseYaml(text: string): ParsedYaml {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const lineAt = (offset: number): number => Math.max(lineCounter.linePos(offset).line, 1);
  const at = (offset: number, message: string): Fault => ({ line: lineAt(offset), message });

  const faults = [...document.errors, ...document.warnings].map(({ pos, message }) =>
    at(pos[0], message.includes('flow-map-start') ? `${message}. Put a value that holds { in quotes.` : message),
  );
  visit(document, {
    Scalar(_key, { value, source = '', range }) {
      const isDecimal = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(source);
      if (typeof value !== 'number' || (isDecimal ? isExact(source) : Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
        return;
      }
      faults.push(at(range?.[0] ?? 0, `${source} is not a number that can be kept exactly. Put it in quotes.`));
    },
    Alias(_key, alias, ancestors) {
      const named = alias.resolve(document);
      const fault = (message: string): void =>
        void faults.push(at(alias.range?.[0] ?? 0, `*${alias.source} ${message}`));
      if (!named) fault('names no anchor. If it is a pattern, put it in quotes.');
      else if (ancestors.includes(named)) fault('is inside what it names.');
    },
  });

  const lineOf = (field: Path): number => lineAt(offsetOf(document, field));
  try {
    return { value: faults.length > 0 ? undefined : document.toJS(), faults, lineOf };
  } catch (error) {
    // Too many aliases, or a merge of something that is not a map.
    return { value: undefined, faults: [at(0, (error as Error).message)], lineOf };
  }
}
