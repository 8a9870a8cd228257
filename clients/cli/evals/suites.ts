// Reading cases from files.
import { dirname, resolve } from 'node:path';
import { Suite, suiteErrors } from '#contracts/evals';
import { invalid } from '#contracts/problems';
import { parse } from '#contracts/validate';
import { namingLines, readYamlFile } from '../yaml-file.ts';

export interface Source {
  suite: Suite;
  /** Gives any problem with the suite's fields the line that it is on. */
  naming<Result>(work: () => Promise<Result>): Promise<Result>;
}

export async function readSuite(path: string): Promise<Source> {
  const yaml = await readYamlFile(path);
  const suite = await namingLines(path, yaml, () => {
    const parsed = parse(Suite, yaml.value);
    const errors = suiteErrors(parsed, []);
    if (errors.length > 0) throw invalid(errors);
    return parsed;
  });
  return { suite, naming: (work) => namingLines(path, yaml, work) };
}

/** Puts in place of each of a tenant file's `requiredEvals` that is a path what that file holds. */
export async function embedSuites(file: unknown, tenantFile: string): Promise<void> {
  const { requiredEvals } = Object(file);
  for (const [at, written] of Array.isArray(requiredEvals) ? requiredEvals.entries() : []) {
    if (typeof written === 'string') requiredEvals[at] = (await readSuite(resolve(dirname(tenantFile), written))).suite;
  }
}
