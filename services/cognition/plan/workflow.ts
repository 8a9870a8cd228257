// A workflow is a plan that a person wrote. The gateway put the run under it when the run was opened.
import { Problem } from '#contracts/problems';
import { type Mode, RunFailure } from '../work.ts';
import { citesOf, failureOf, runSteps } from './runner.ts';

/** It has one answer. If that is refuted, there is nothing else to try. */
export const runWorkflow: Mode = async function* (work) {
  const ran = await runSteps(work);
  const failure = failureOf(ran.view);
  if (failure) throw new RunFailure(failure);
  const { output } = await work.operate('getPlanOutput', { params: { runId: work.runId } }).catch((error: unknown) => {
    throw error instanceof Problem && error.code === 'conflict' ? new RunFailure(error.message) : error;
  });
  yield { output, cites: citesOf(ran) };
};
