import Type from 'typebox';
import { Action } from '../policy.ts';
import { Choice, Role, Strict, TenantId } from '../shapes.ts';
import type { Operation } from './operation.ts';

export const callerOperations = {
  getCaller: {
    summary: 'Say whose token this is, and what its roles allow',
    method: 'GET',
    path: '/v1/me',
    // The one action that every role has.
    action: 'tool.list',
    outsideTenant: true,
    response: Strict({
      subject: Type.String(),
      /** Absent for the operator. */
      tenant: Type.Optional(TenantId),
      roles: Type.Array(Role),
      actions: Type.Unsafe<Partial<Record<Action, 'tenant' | 'own'>>>({
        type: 'object',
        propertyNames: Action,
        additionalProperties: Choice(['tenant', 'own']),
        description: "Each action that is allowed: across the tenant, or only on the caller's own runs.",
      }),
    }),
  },
} as const satisfies Record<string, Operation>;
