import type { Mode, Work } from './work.ts';

/** Does the run's work, and has the answer judged. */
export async function conclude(work: Work, mode: Mode): Promise<void> {
  const { value: claim } = await mode(work).next();
  await work.operate('finishRun', { params: { runId: work.runId }, body: { output: claim?.output } });
}
