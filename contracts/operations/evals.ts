import Type from 'typebox';
import { EvalCase, Subject, Suite, TrialView } from '../evals.ts';
import { limits } from '../limits.ts';
import { Id, Sha256, Strict } from '../shapes.ts';
import { TenantFile } from '../tenant-file.ts';
import type { Operation } from './operation.ts';

const ofRun = Strict({ runId: Id });

export const evalOperations = {
  stageCandidate: {
    summary: 'Check a tenant file and keep it for trials, without applying it',
    method: 'POST',
    path: '/v1/evals/candidates',
    action: 'agent.evaluate',
    body: TenantFile,
    maxBodyBytes: limits.tenantFileBytes,
    response: Strict({ candidate: Sha256 }),
  },
  openTrial: {
    summary: 'Run one case against its recorded results',
    method: 'POST',
    path: '/v1/evals/trials',
    action: 'agent.evaluate',
    body: Strict({ ...Subject.properties, candidate: Type.Optional(Sha256), case: EvalCase }),
    maxBodyBytes: limits.tenantFileBytes,
    status: 201,
    response: TrialView,
  },
  gradeTrial: {
    summary: 'Wait a while for a trial to end, and grade it if it has',
    method: 'POST',
    path: '/v1/evals/trials/:runId/grade',
    action: 'agent.evaluate',
    params: ofRun,
    response: TrialView,
  },
  recordCase: {
    summary: 'Make a case of a past run. The ledger records it as a disclosure',
    method: 'POST',
    path: '/v1/agent-runs/:runId/case',
    action: 'agent.evaluate',
    params: ofRun,
    response: Suite,
  },
} as const satisfies Record<string, Operation>;
