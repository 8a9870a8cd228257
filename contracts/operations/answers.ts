import type { Operation } from './operation.ts';

export const answerOperations = {} as const satisfies Record<string, Operation>;
