import { readFile } from 'node:fs/promises';
import { type Document, isAlias, isCollection, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { limits } from '#contracts/limits';
import { describeField, type Path, Problem } from '#contracts/problems';
import { isExact } from '#contracts/strict-json';

interface YamlFile {
  value: unknown;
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

async function readText(path: string): Promise<string> {
  const bytes = await readFile(path);
  if (bytes.length > limits.tenantFileBytes) {
    throw new Error(`${path} is over the limit of ${limits.tenantFileBytes} bytes.`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${path} is not UTF-8. Save it as UTF-8 and try again.`);
  }
}

/** Reads YAML or JSON, and can say on which line any part of it is written. */
export async function readYamlFile(path: string): Promise<YamlFile> {
  const lineCounter = new LineCounter();
  const document = parseDocument(await readText(path), { lineCounter, merge: true, prettyErrors: false });
  const lineAt = (offset: number): number => Math.max(lineCounter.linePos(offset).line, 1);
  const at = (offset: number, message: string): string => `${path}:${lineAt(offset)}: ${message}`;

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
    Alias(_key, alias) {
      if (!alias.resolve(document)) {
        faults.push(
          at(alias.range?.[0] ?? 0, `*${alias.source} names no anchor. If it is a pattern, put it in quotes.`),
        );
      }
    },
  });
  if (faults.length > 0) throw new Error(faults[0]);

  return { value: document.toJS(), lineOf: (field) => lineAt(offsetOf(document, field)) };
}

/** A problem with the file's fields, the server's too, becomes an error that names each one's line. */
export async function namingLines<Result>(
  path: string,
  { lineOf }: YamlFile,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Problem && error.extensions.errors)) throw error;
    throw new Error(
      error.extensions.errors.map((field) => `${path}:${lineOf(field.path)}: ${describeField(field)}`).join('\n'),
    );
  }
}
