import type { Operation } from './operation.ts';

export const memoryOperations = {} as const satisfies Record<string, Operation>;
