import type { Operation } from './operation.ts';

export const erasureOperations = {} as const satisfies Record<string, Operation>;
