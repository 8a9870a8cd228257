import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { type Document, isAlias, isCollection, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { limits } from '#contracts/limits';
import { describeField, type FieldError, type Path, Problem } from '#contracts/problems';
import { isExact } from '#contracts/strict-json';
import { TenantFile } from '#contracts/tenant-file';
import { parse } from '#contracts/validate';
import type { TenantStatus } from '#contracts/views';
import type { Client } from '../sdk/client.ts';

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

/** Reads a YAML or JSON tenant file and applies it. Every error, the server's too, names its line. */
export async function applyFile(
  client: Client,
  path: string,
  adjust?: (file: TenantFile) => void,
): Promise<TenantStatus> {
  const lineCounter = new LineCounter();
  const document = parseDocument(await readText(path), { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number, message: string): string =>
    `${path}:${Math.max(lineCounter.linePos(offset).line, 1)}: ${message}`;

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

  try {
    const file = parse(TenantFile, document.toJS());
    for (const connector of Object.values(file.connectors ?? {})) {
      // A command's relative paths mean what they seem to: relative to the file.
      if (connector.kind === 'mcp' && connector.command) connector.cwd = resolve(dirname(path), connector.cwd ?? '.');
    }
    adjust?.(file);
    const status = await client.call('applyTenant', { params: { tenant: file.tenant }, body: file });
    const lineOf = (field: FieldError): number => lineCounter.linePos(offsetOf(document, field.path)).line;
    return {
      ...status,
      warnings: status.warnings.map((field) => ({ ...field, message: `(line ${lineOf(field)}) ${field.message}` })),
    };
  } catch (error) {
    if (!(error instanceof Problem && error.extensions.errors)) throw error;
    throw new Error(
      error.extensions.errors.map((field) => at(offsetOf(document, field.path), describeField(field))).join('\n'),
    );
  }
}

export function statusLines({
  tenant,
  version,
  covenantVersion,
  suspended,
  warnings,
  connectors,
}: TenantStatus): string[] {
  return [
    `Tenant ${tenant}: version ${version}, covenant version ${covenantVersion}${suspended ? ', suspended' : ''}`,
    ...warnings.map((warning) => `  warning: ${describeField(warning)}`),
    ...connectors.flatMap(({ name, ready, tools, warnings }) => [
      `  ${name}: ${ready ? `${tools} ${tools === 1 ? 'tool' : 'tools'}` : 'not ready'}`,
      ...warnings.map((warning) => `    warning: ${warning}`),
    ]),
  ];
}
