import type { Operation } from './operation.ts';

export const workOperations = {} as const satisfies Record<string, Operation>;
