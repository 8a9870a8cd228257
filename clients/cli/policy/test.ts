import { dirname, resolve } from 'node:path';
import { restrictionErrors } from '#contracts/covenant-checks';
import { type ExpectedCall, type Explanation, PolicyCases } from '#contracts/covenant-tools';
import { invalid } from '#contracts/problems';
import { parse } from '#contracts/validate';
import type { ConnectionOptions } from '../connection.ts';
import { report } from '../output.ts';
import { namingLines, readYamlFile } from '../yaml-file.ts';
import { withCandidate } from './candidate.ts';

type Options = ConnectionOptions & { file?: string };

interface CaseResult {
  name: string;
  failures: string[];
}

function failureOf({ tool, expect, rule }: ExpectedCall, got: Explanation): string | undefined {
  // A misspelt tool is denied too, which is not what such a case means to show.
  const isUnknown = got.controls.some(({ code }) => code === 'unknown_tool' || code?.endsWith('_unavailable'));
  if (isUnknown) return `${tool} could not be judged. ${got.reason}`;
  if (got.verdict === expect && (rule ?? got.rule) === got.rule) return undefined;
  const by = (id: string | undefined): string => (id === undefined ? '' : ` by ${id}`);
  return `${tool}: expected ${expect}${by(rule)}, got ${got.verdict}${by(got.rule)}. ${got.reason}`;
}

async function runFile(path: string, options: Options): Promise<CaseResult[]> {
  const yaml = await readYamlFile(path);
  const { file, cases } = await namingLines(path, yaml, () => {
    const parsed = parse(PolicyCases, yaml.value);
    const errors = parsed.cases.flatMap((each, index) => restrictionErrors(each, ['cases', index]));
    if (errors.length > 0) throw invalid(errors);
    return parsed;
  });
  const scenarios = cases.map(({ name: _name, calls, ...run }) => ({
    ...run,
    calls: calls.map(({ expect: _expect, rule: _rule, ...call }) => call),
  }));
  const candidate = options.file ?? (file && resolve(dirname(path), file));
  const answer = await withCandidate(candidate, options, (client, file) =>
    client.call('explainCalls', { body: { file, scenarios, freshLimits: true } }),
  );
  return cases.map(({ name, calls }, index) => ({
    name,
    failures: calls.flatMap((call, at) => {
      const failure = failureOf(call, answer.scenarios[index]?.calls[at] as Explanation);
      return failure ? `${path}:${yaml.lineOf(['cases', index, 'calls', at])}: ${failure}` : [];
    }),
  }));
}

export async function test(paths: string[], options: Options): Promise<void> {
  const cases: CaseResult[] = [];
  for (const path of paths) cases.push(...(await runFile(path, options)));
  const failed = cases.filter(({ failures }) => failures.length > 0).length;
  report(options, { passed: cases.length - failed, failed, cases }, ({ passed }) => [
    ...cases.flatMap(({ name, failures }) => [
      `${failures.length > 0 ? 'FAIL' : 'ok  '}  ${name}`,
      ...failures.map((failure) => `        ${failure}`),
    ]),
    `${passed} passed, ${failed} failed`,
  ]);
  if (failed > 0) process.exitCode = 1;
}
