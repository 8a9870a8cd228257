import type { Operation } from './operation.ts';

export const agentOperations = {} as const satisfies Record<string, Operation>;
