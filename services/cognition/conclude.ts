// The end of a hosted run. The worker only offers an answer; whether the run is done is for the gateway to say.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim, Judgement } from '#contracts/checks';
import { Problem } from '#contracts/problems';
import { type Mode, RunFailure, type Work } from './work.ts';

/** Before checks that could not be run are tried again. */
const RECHECK_MS = 2000;
const STILL_CHECKING_MS = 250;

/**
 * Says nothing if the run has ended. The gateway keeps each attempt's verdict under its number, so a worker that takes
 * over is told what the last one was, and nothing is judged twice.
 */
async function offer(work: Work, claim: Claim, attempt: number): Promise<Judgement | undefined> {
  while (true) {
    try {
      await work.operate('finishRun', { params: { runId: work.runId }, body: { ...claim, attempt } });
      return undefined;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const { code, extensions } = error;
      if (code === 'refuted' || code === 'unchecked') {
        return { verdict: code, faults: extensions.errors?.map(({ message }) => message) ?? [] };
      }
      if (code !== 'checking') throw error;
      await sleep(STILL_CHECKING_MS, undefined, { signal: work.signal });
    }
  }
}

/** Does the run's work, and has each answer judged until the gateway ends the run. */
export async function conclude(work: Work, mode: Mode): Promise<void> {
  const answers = mode(work);
  let { value: claim } = await answers.next();
  let judgement: Judgement | undefined;
  for (let attempt = 1; claim; attempt++) {
    judgement = await offer(work, claim, attempt);
    if (!judgement) return;
    // That a check could not be run is no fault in the answer, so the same answer is offered again.
    if (judgement.verdict === 'unchecked') await work.pause(`recheck/${attempt}`, attempt * RECHECK_MS);
    else claim = (await answers.next(judgement)).value;
  }
  throw new RunFailure(judgement?.faults.join('\n') ?? 'The run gave no answer.');
}
