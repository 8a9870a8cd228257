import Type from 'typebox';
import { Count, Strict } from '../shapes.ts';
import type { Operation } from './operation.ts';

export const changeOperations = {
  followChanges: {
    summary: 'Stream word of the runs, effects and approvals that change. Resumes from Last-Event-ID',
    method: 'GET',
    path: '/v1/changes',
    action: 'run.read',
    query: Strict({ after: Type.Optional(Count) }),
    stream: 'text/event-stream',
  },
} as const satisfies Record<string, Operation>;
