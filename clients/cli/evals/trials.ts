// Has the server run and grade each case, and adds up what it says.
import type { LimitFunction } from 'p-limit';
import { type Effort, type EvalCase, type Grade, isPass, type Subject } from '#contracts/evals';
import { invalid, Problem } from '#contracts/problems';
import type { Client } from '../../sdk/client.ts';
import type { CaseResult } from './results.ts';
import type { Source } from './suites.ts';

export interface Bench {
  client: Client;
  candidate?: string;
  repeat?: number;
  only?: string[];
  limit: LimitFunction;
  onGraded(): void;
}

type Trial = Grade & { runId: string };

async function trial({ client, candidate }: Bench, subject: Subject, tried: EvalCase, place: number): Promise<Trial> {
  const { runId } = await client.call('openTrial', { body: { ...subject, candidate, case: tried } }).catch((error) => {
    if (!(error instanceof Problem && error.extensions.errors)) throw error;
    // The server knows only the one case, and not where in its file that is.
    throw invalid(
      error.extensions.errors.map(({ path, message }) => ({
        path: path[0] === 'case' ? ['cases', place, ...path.slice(1)] : path,
        message,
      })),
    );
  });
  while (true) {
    const { grade } = await client.call('gradeTrial', { params: { runId } });
    if (grade) return { runId, ...grade };
  }
}

function meanOf(trials: Trial[], unit: keyof Effort): number {
  return trials.reduce((sum, each) => sum + each[unit], 0) / trials.length;
}

/** With `rival`, that agent is tried in place of the suite's own. The results still go by the suite's. */
export function trySuite(bench: Bench, { suite, naming }: Source, rival?: string): Promise<CaseResult[]> {
  const { agent, workflow, cases } = suite;
  const repeat = bench.repeat ?? suite.repeat ?? 1;
  const subject = rival ? { agent: rival } : { agent, workflow };
  const results = [...cases.entries()]
    .filter(([, { name }]) => bench.only?.includes(name) ?? true)
    .map(async ([place, tried]): Promise<CaseResult> => {
      const trials = await bench.limit.map(Array.from({ length: repeat }), () =>
        trial(bench, subject, tried, place).finally(bench.onGraded),
      );
      const passes = trials.filter(({ passed }) => passed).length;
      return {
        subject: agent ?? workflow ?? '',
        name: tried.name,
        passed: isPass(suite, passes, repeat),
        passes,
        trials: repeat,
        steps: meanOf(trials, 'steps'),
        tokens: meanOf(trials, 'tokens'),
        money: meanOf(trials, 'money'),
        failures: trials.filter(({ passed }) => !passed).map(({ runId, faults }) => ({ runId, faults })),
      };
    });
  // No line of the file names the rival.
  return rival ? Promise.all(results) : naming(() => Promise.all(results));
}
