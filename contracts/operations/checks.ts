import type { Operation } from './operation.ts';

export const checkOperations = {} as const satisfies Record<string, Operation>;
