// Starting a trial, of the file in force or of a candidate.
import { evalLimits, type Subject, subjectErrors } from '#contracts/evals';
import type { InputOf } from '#contracts/operations';
import { invalid, notFound, Problem } from '#contracts/problems';
import { durationMs } from '#contracts/shapes';
import type { Caller } from '../access/credential.ts';
import { requireActive } from '../gate/2-tenant.ts';
import { newPayload } from '../state/payload.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { type Configuration, configurationOf, modelsOf } from '../tenants/configuration.ts';
import { openHosted } from '../work/opening.ts';
import { type Definitions, digestOfDefinition, modelTraitsOf, traitsOf } from './definition.ts';
import { definitionsIn, noteTrial, recordIdOf } from './required.ts';
import { caseErrors, toolErrors } from './validity.ts';

/** A hosted run takes its task from a version of the file, so a candidate is kept as one that is never in force. */
export function stage(state: TenantState, actor: string, configuration: Configuration): string {
  const payload = newPayload(JSON.stringify(configuration));
  const id = state.key.hash('values', payload.text);
  if (state.tables.evals.find(id)) return id;
  state.tables.evals.put({
    id,
    fileSeq: state.record({ type: 'eval.staged', actor, payloadHash: payload.hash }, payload),
  });
  return id;
}

/** A trial calls the models in force. If the candidate's differ, its pass would be another model's. */
function requireSameModels(state: TenantState, file: Definitions, subject: Subject): void {
  const inForce = new Map(
    Object.entries(modelsOf(configurationOf(state))).map(([name, model]) => [name, traitsOf(model)]),
  );
  const [name] =
    Object.entries(modelTraitsOf(file, subject)).find(([each, traits]) => inForce.get(each) !== traits) ?? [];
  if (!name) return;
  throw new Problem(
    'conflict',
    `The model ${name} is not applied as the candidate has it. Apply it first, under a name that nothing uses yet, ` +
      `and then try a candidate in which ${subject.agent ?? subject.workflow} uses that name.`,
  );
}

export function openTrial(state: TenantState, caller: Caller, id: string, asked: InputOf<'openTrial'>['body']): void {
  const { candidate, case: tried, ...subject } = asked;
  requireActive(state);
  const fileSeq = candidate === undefined ? state.head.fileSeq : state.tables.evals.find(candidate)?.fileSeq;
  if (fileSeq === undefined) throw notFound(`candidate ${candidate}`);
  const file = definitionsIn(configurationOf(state, fileSeq));
  const errors = [
    ...subjectErrors(subject, []),
    ...caseErrors(file, subject, tried, ['case']),
    ...toolErrors(state, tried, ['case']),
  ];
  if (errors.length > 0) throw invalid(errors);
  requireSameModels(state, file, subject);

  const { request = '', input, context, owner = caller.subject, vouch: vouched = true, timeout } = tried;
  const expiresAt = state.now + (timeout ? durationMs(timeout) : evalLimits.defaultTimeoutMs);
  const brief = { request, vouched, context, case: tried };
  const opening = { id, kind: 'opened' as const, owner, opener: caller.subject, expiresAt, eval: true as const, brief };
  openHosted(state, caller, opening, { ...subject, input }, fileSeq);
  noteTrial(state, recordIdOf(state, digestOfDefinition(file, subject), tried), id);
}
