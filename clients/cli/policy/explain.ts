import type { Explanation } from '#contracts/covenant-tools';
import type { JsonObject } from '#contracts/json';
import type { Origins } from '#contracts/policy';
import { parseStrictJson } from '#contracts/strict-json';
import type { ConnectionOptions } from '../connection.ts';
import { report } from '../output.ts';
import { withCandidate } from './candidate.ts';

interface Options extends ConnectionOptions {
  file?: string;
  run?: string;
  request?: string;
  owner?: string;
  context?: string;
  tainted?: boolean;
  private?: boolean;
}

const OUTCOMES = {
  allow: 'would run',
  ask: 'would wait for a person',
  deny: 'would be denied',
  invalid: 'would be refused',
} as const;

function originLines(origins: Origins, path: string): string[] {
  if (typeof origins === 'string') return [`  ${path}: ${origins}`];
  return Object.entries(origins).flatMap(([key, branch]) => originLines(branch, `${path}.${key}`));
}

function linesOf({ tool, verdict, reason, controls, origins, labels }: Explanation): string[] {
  const raised = Object.keys(labels).filter((label) => labels[label as keyof typeof labels]);
  const traced = origins ? originLines(origins, 'args') : [];
  return [
    `${tool} ${OUTCOMES[verdict]}. ${reason}`,
    '',
    ...controls.map((each) =>
      `  ${each.control} ${each.name.padEnd(15)} ${each.verdict.padEnd(8)} ${each.reason ?? ''}`.trimEnd(),
    ),
    '',
    `The run is ${raised.length > 0 ? raised.join(' and ') : 'neither tainted nor private'}.`,
    ...(traced.length > 0 ? ['Origins:', ...traced] : []),
  ];
}

function objectOf(text: string | undefined, what: string): JsonObject | undefined {
  try {
    return text === undefined ? undefined : (parseStrictJson(text) as JsonObject);
  } catch (error) {
    throw new Error(`${what} must be JSON, such as '{"id":"1042"}'. ${(error as Error).message}`);
  }
}

export async function explain(tool: string, args: string | undefined, options: Options): Promise<void> {
  const { run: runId, request, owner, tainted } = options;
  const calls = [{ tool, args: objectOf(args, 'args') }];
  const context = objectOf(options.context, '--context');
  const scenario = { runId, request, owner, context, tainted, private: options.private, calls };
  const { scenarios } = await withCandidate(options.file, options, (client, file) =>
    client.call('explainCalls', { body: { file, scenarios: [scenario] } }),
  );
  report(options, scenarios[0]?.calls[0] as Explanation, linesOf);
}
