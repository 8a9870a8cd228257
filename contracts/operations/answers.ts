import Type from 'typebox';
import { limits } from '../limits.ts';
import { RecordedAnswer } from '../routing.ts';
import { AnyObject, Id, Strict } from '../shapes.ts';
import type { Operation } from './operation.ts';

export const answerOperations = {
  findAnswer: {
    summary: "For an agent that may reuse answers: a model's recent answer to exactly these arguments, for this owner",
    method: 'POST',
    path: '/v1/agent-runs/:runId/recorded-answer',
    action: 'run.work',
    params: Strict({ runId: Id }),
    body: Strict({ args: AnyObject }),
    maxBodyBytes: limits.argumentBytes,
    response: Strict({ found: Type.Optional(RecordedAnswer) }),
  },
} as const satisfies Record<string, Operation>;
