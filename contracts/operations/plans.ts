import type { Operation } from './operation.ts';

export const planOperations = {} as const satisfies Record<string, Operation>;
