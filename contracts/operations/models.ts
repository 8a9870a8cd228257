import type { Operation } from './operation.ts';

export const modelOperations = {} as const satisfies Record<string, Operation>;
