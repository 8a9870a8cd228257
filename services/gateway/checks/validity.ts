// What a schema cannot say about checks. Each of these would otherwise be a check that always passes, or never can.
import type { Agent } from '#contracts/agents';
import { type CheckOf, type Expectation, type RunCheck, referenceIn } from '#contracts/checks';
import { withModelDefaults } from '#contracts/connectors/model';
import type { Json } from '#contracts/json';
import type { FieldError, Path } from '#contracts/problems';
import type { TenantFile } from '#contracts/tenant-file';
import { compilesQuickly, compileToolSchema } from '#infra/tool-schema';

type Models = Pick<TenantFile, 'models'>;

/** These models and all that may stand in for them. */
export function withFallbacks({ models = {} }: Models, names: string[]): string[] {
  const reached = new Set(names.filter((name) => Object.hasOwn(models, name)));
  for (const name of reached) {
    for (const next of models[name]?.fallback ?? []) if (Object.hasOwn(models, next)) reached.add(next);
  }
  return [...reached];
}

function* referenceErrors(value: Json, roots: string[], path: Path): Generator<FieldError> {
  if (typeof value !== 'object' || value === null) return;
  if (!('$from' in value)) {
    for (const [key, member] of Object.entries(value)) yield* referenceErrors(member, roots, [...path, key]);
  } else if (Object.keys(value).length > 1 || !roots.some((root) => `${referenceIn(value)}.`.startsWith(`${root}.`))) {
    yield { path: [...path, '$from'], message: `must stand alone, and begin with ${roots.join(' or ')}` };
  }
}

function* schemaErrors({ schema }: Expectation, path: Path): Generator<FieldError> {
  if (!schema) return;
  try {
    if (!compilesQuickly(schema)) throw new Error('it is too large');
    compileToolSchema(schema, true);
  } catch (error) {
    yield { path: [...path, 'schema'], message: `is not a usable JSON Schema: ${(error as Error).message}` };
  }
}

/** Two names for one model are one model, wherever it is served. */
function* judgeErrors({ model }: CheckOf<'judge'>, path: Path, file: Models, worker: Worker): Generator<FieldError> {
  const { models = {} } = file;
  const judge = Object.hasOwn(models, model) ? models[model] : undefined;
  const same = withFallbacks(file, worker.models).find((name) => models[name]?.model === judge?.model);
  if (!judge) yield { path, message: `names ${model}, which is not under models` };
  else if (same) yield { path, message: `is the same model as ${same}, which may do the work that it would judge` };
  else if (worker.localOnly && !withModelDefaults(judge).local)
    yield { path, message: 'must be a local model, as the agent is localOnly' };
}

/** Who does the work that is checked. */
export interface Worker {
  models: string[];
  localOnly?: boolean;
}

export function workerOf(agent: Agent | undefined): Worker {
  return { models: agent ? [agent.model] : [], localOnly: agent?.localOnly };
}

function* errorsIn(check: RunCheck, path: Path, file: Models, worker: Worker): Generator<FieldError> {
  if (check.kind === 'judge') return yield* judgeErrors(check, [...path, 'model'], file, worker);
  if (check.kind === 'command') return;
  if (check.kind === 'calls') {
    if (check.called || check.notCalled || check.noLooseEnds) return;
    return yield { path, message: 'must have called, notCalled or noLooseEnds' };
  }
  if (check.kind === 'output' && !(check.schema || check.contains || check.lacks || check.fields)) {
    yield { path, message: 'must have schema, contains, lacks or fields' };
  }
  const roots = ['input', 'output', ...(check.kind === 'read' && check.each ? ['call.args', 'call.result'] : [])];
  yield* schemaErrors(check, path);
  yield* referenceErrors(check.fields ?? {}, roots, [...path, 'fields']);
  if (check.kind === 'read') yield* referenceErrors(check.args ?? {}, roots, [...path, 'args']);
}

export function checkErrors(checks: RunCheck[] = [], path: Path, file: Models, worker: Worker): FieldError[] {
  return checks.flatMap((check, at) => [...errorsIn(check, [...path, at], file, worker)]);
}
