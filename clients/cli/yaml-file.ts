import { readFile } from 'node:fs/promises';
import { limits } from '#contracts/limits';
import { describeField, Problem } from '#contracts/problems';
import { type ParsedYaml, parseYaml } from '#contracts/yaml-text';

async function readText(path: string): Promise<string> {
  // Node leaves the path out of some errors.
  const bytes = await readFile(path).catch((error) => Promise.reject(Object.assign(error, { path })));
  if (bytes.length > limits.tenantFileBytes) {
    throw new Error(`${path} is over the limit of ${limits.tenantFileBytes} bytes.`);
  }
  try {
    // YAML counts a lone CR as the end of a line, and the parser does not.
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r(?!\n)/g, '\n');
  } catch {
    throw new Error(`${path} is not UTF-8. Save it as UTF-8 and try again.`);
  }
}

/** Reads YAML or JSON, and can say on which line any part of it is written. */
export async function readYamlFile(path: string): Promise<ParsedYaml> {
  const yaml = parseYaml(await readText(path));
  const [fault] = yaml.faults;
  if (fault) throw new Error(`${path}:${fault.line}: ${fault.message}`);
  return yaml;
}

/** A problem with the file's fields, the server's too, becomes an error that names each one's line. */
export async function namingLines<Result>(
  path: string,
  { lineOf }: ParsedYaml,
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
