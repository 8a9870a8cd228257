import type { Operation } from './operation.ts';

export const evalOperations = {} as const satisfies Record<string, Operation>;
