import type { Operation } from './operation.ts';

export const keyOperations = {} as const satisfies Record<string, Operation>;
