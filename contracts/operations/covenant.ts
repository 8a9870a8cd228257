import type { Operation } from './operation.ts';

export const covenantOperations = {} as const satisfies Record<string, Operation>;
