import { setTimeout as sleep } from 'node:timers/promises';
import { evalLimits } from '#contracts/evals';
import { invalid, notFound, Problem } from '#contracts/problems';
import { findGrade, grade } from '../evals/grade.ts';
import { openTrial, stage } from '../evals/open.ts';
import { recordCase } from '../evals/record.ts';
import type { Parts } from '../parts.ts';
import { isSealed } from '../runs/kernel.ts';
import { newRunId } from '../runs/open.ts';
import type { Handlers } from './handler.ts';

const POLL_MS = 100;

export function evalOperations(parts: Parts) {
  return {
    async stageCandidate(caller, { body: file }) {
      if (file.tenant !== caller.tenant) throw invalid([{ path: ['tenant'], message: `must be ${caller.tenant}` }]);
      const { configuration } = await parts.applier.prepare(
        file,
        caller.roles.includes('operator') ? 'anywhere' : 'public',
      );
      return { candidate: await caller.step((state) => stage(state, caller.subject, configuration)) };
    },

    async openTrial(caller, { body }) {
      const runId = newRunId();
      await caller.step((state) => state.runs.find(runId) ?? openTrial(state, caller, runId, body));
      return { runId };
    },

    async gradeTrial(caller, { params: { runId } }) {
      for (const deadline = Date.now() + evalLimits.waitMs; Date.now() < deadline && !parts.stopping.aborted; ) {
        const { isOver, graded } = await caller.step((state) => {
          const run = state.runs.find(runId);
          if (!run?.recordId) throw notFound(`trial ${runId}`);
          return { isOver: isSealed(run.state), graded: findGrade(state, runId) };
        });
        if (isOver) return { runId, grade: graded ?? (await grade(parts, caller, runId).catch(unlessChecking)) };
        await sleep(POLL_MS);
      }
      return { runId };
    },

    recordCase: (caller, { params }) => recordCase(parts, caller, params.runId),
  } satisfies Partial<Handlers>;
}

function unlessChecking(error: unknown): undefined {
  if (!(error instanceof Problem && error.code === 'checking')) throw error;
}
