import { decodeJwt } from 'jose/jwt/decode';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { Document, visit } from 'yaml';
import type { Suite } from '#contracts/evals';
import { digestOf } from '#contracts/json';
import type { TenantFile } from '#contracts/tenant-file';
import { parse } from '#contracts/validate';
import { visibleText } from '#contracts/visible-text';
import type { Client } from '../../sdk/client.ts';
import { type ConnectionOptions, connect, connectToTenant, inWhicheverTenant } from '../connection.ts';
import { report } from '../output.ts';
import { withProgress } from '../progress.ts';
import { withTenantFile } from '../tenant-file.ts';
import { namingLines, readYamlFile } from '../yaml-file.ts';
import { type CaseResult, compare, Results, resultLines } from './results.ts';
import { readSuite, type Source } from './suites.ts';
import { type Bench, trySuite } from './trials.ts';

export interface EvalOptions extends ConnectionOptions {
  candidate?: string;
  repeat?: number;
  case?: string[];
  baseline?: string;
  rival?: string;
  tolerance: number;
  save?: string;
  atOnce: number;
  record?: string;
}

/** What a tool answered is anyone's text. Whatever could steer a terminal is written as an escape, which reads back the same. */
function yamlLines(suite: Suite): string[] {
  const document = new Document(suite, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, scalar) {
      if (visibleText(`${scalar.value}`) !== `${scalar.value}`) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  const escaped = (character: string): string =>
    visibleText(character) === character ? character : `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`;
  const lines = document.toString({ doubleQuotedAsJSON: true, lineWidth: 0 }).trimEnd().split('\n');
  return lines.map((line) => [...line].map(escaped).join(''));
}

async function record(runId: string, options: EvalOptions): Promise<void> {
  report(
    options,
    await inWhicheverTenant(options, (client) => client.call('recordCase', { params: { runId } })),
    yamlLines,
  );
}

async function enter(options: EvalOptions): Promise<{ client: Client; candidate?: string; file?: TenantFile }> {
  if (!options.candidate) return { client: await connectToTenant(options) };
  return withTenantFile(options.candidate, async (file) => {
    const client = await connect({ ...options, tenant: options.tenant ?? file.tenant });
    return { client, file, ...(await client.call('stageCandidate', { body: file })) };
  });
}

/** All that applying the candidate could ask for: the cases that are in force, and its own. */
async function requiredSources(client: Client, candidate: TenantFile | undefined): Promise<Source[]> {
  const tenant = client.options.tenant ?? `${decodeJwt(client.options.token).tenant}`;
  const inForce = await client.call('getTenant', { params: { tenant } });
  const { agents = {}, workflows = {} } = candidate ?? inForce;
  const remains = ({ agent, workflow = '' }: Suite): boolean =>
    Object.hasOwn(agent ? agents : workflows, agent ?? workflow);
  const suites = [...(inForce.requiredEvals ?? []), ...(candidate?.requiredEvals ?? [])].filter(remains);
  if (suites.length === 0) throw new Error('Name a file of cases. The tenant has no requiredEvals to run instead.');
  const distinct = new Map(suites.map((suite) => [digestOf(suite), suite]));
  return [...distinct.values()].map((suite) => ({ suite, naming: (work) => work() }));
}

async function readBaseline(path: string): Promise<CaseResult[]> {
  const yaml = await readYamlFile(path);
  return namingLines(path, yaml, () => parse(Results, yaml.value).cases);
}

/** A comparison with nothing, or a run of nothing, would pass. */
function requireSomethingToDo(sources: Source[], baseline: CaseResult[] | undefined, options: EvalOptions): void {
  const cases = sources.flatMap(({ suite }) =>
    suite.cases.map(({ name }) => ({ name, subject: suite.agent ?? suite.workflow })),
  );
  const unknown = options.case?.find((asked) => !cases.some(({ name }) => name === asked));
  if (unknown) throw new Error(`There is no case named ${JSON.stringify(unknown)}.`);
  if (
    baseline &&
    !baseline.some((old) => cases.some(({ name, subject }) => name === old.name && subject === old.subject))
  ) {
    throw new Error(`${options.baseline} has results for none of these cases.`);
  }
}

export async function runEvals(files: string[], options: EvalOptions): Promise<void> {
  if (options.record) return record(options.record, options);
  const named = await Promise.all(files.map(readSuite));
  const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
  const { client, candidate, file } = await enter(options);
  const sources = named.length > 0 ? named : await requiredSources(client, file);
  requireSomethingToDo(sources, baseline, options);

  const limit = pLimit(options.atOnce);
  const [cases, others] = await withProgress('Trying cases', ({ say }) => {
    let graded = 0;
    const onGraded = (): void => say(`${++graded} of ${graded + limit.activeCount + limit.pendingCount - 1} runs`);
    const bench: Bench = { client, candidate, repeat: options.repeat, only: options.case, limit, onGraded };
    const tryAll = async (rival?: string): Promise<CaseResult[]> =>
      (await Promise.all(sources.map((source) => trySuite(bench, source, rival)))).flat();
    return Promise.all([tryAll(), options.rival ? tryAll(options.rival) : baseline]).finally(() => limit.clearQueue());
  });
  const results = compare(cases, others, options.tolerance);
  report(options, results, (value) => resultLines(value, options.rival ?? 'the baseline'));
  if (!results.passed) process.exitCode = 1;
  else if (options.save)
    await writeFileAtomic(options.save, `${JSON.stringify({ ...results, others: undefined }, null, 2)}\n`);
}
