import type { Task } from '#contracts/cognition';
import { Problem } from '#contracts/problems';
import type { Logger } from '#infra/log';
import { conclude } from '../conclude.ts';
import { runLoop } from '../loop/loop.ts';
import { runPlanMode } from '../plan/plan-mode.ts';
import { runWorkflow } from '../plan/workflow.ts';
import { noteShortcut } from '../router/decision.ts';
import { type Mode, RunFailure, type Work } from '../work.ts';
import type { Line } from './line.ts';
import { openWork } from './open-work.ts';

const FAILURE_CHARACTERS = 4000;

/** Does a run's work, and finishes it. */
export type Perform = (work: Work) => Promise<void>;

function modeOf({ workflow, agent }: Task): Mode {
  if (workflow) return runWorkflow;
  return agent?.mode === 'plan' ? runPlanMode : runLoop;
}

/** What the run's owner is told. A bug's own words are for the log. */
function failureOf(error: unknown, log: Logger): string {
  if (error instanceof RunFailure || (error instanceof Problem && error.code !== 'internal')) {
    return error.message.slice(0, FAILURE_CHARACTERS);
  }
  log.error({ err: error }, 'a run failed on a fault of the worker');
  return "Something went wrong inside Sluice. The operator's log has the cause.";
}

/** Never throws. When it returns, the run is over, resting, or another worker's. */
export async function carryOut(
  line: Line,
  log: Logger,
  perform: Perform = (work) => conclude(work, modeOf(work.task)),
): Promise<void> {
  const { tenant, runId } = line.lease.assignment;
  try {
    const work = await openWork(line);
    noteShortcut(work);
    await perform(work);
  } catch (error) {
    if (line.signal.aborted) return;
    // If this is not heard either, the lease lapses, and enough lapses fail the run.
    await line.send('gateway.fail', { failure: failureOf(error, log.child({ tenant, runId })) }).catch(() => {});
  } finally {
    line.announce();
    line.drop();
  }
}
