import { limits } from '#contracts/limits';
import { invalid } from '#contracts/problems';
import { durationMs } from '#contracts/shapes';
import { RESERVED_PREFIX } from '#contracts/tokens';
import type { Bus } from '#infra/bus/bus';

import type { Handlers } from './handler.ts';

export function requireOrdinarySubject(subject: string, field: string): void {
  if (subject.startsWith(RESERVED_PREFIX)) {
    throw invalid([{ path: [field], message: `must not begin with ${RESERVED_PREFIX}` }]);
  }
}

export function tokenOperations(bus: Bus) {
  return {
    async issueToken({ tenant, subject: actor, step }, { body: { subject, roles, expiresIn } }) {
      const lifetimeMs = expiresIn === undefined ? limits.defaultTokenMs : durationMs(expiresIn);
      requireOrdinarySubject(subject, 'subject');
      if (roles.includes('agent') && roles.length > 1) {
        throw invalid([{ path: ['roles'], message: 'must not give an agent any other role' }]);
      }
      if (lifetimeMs > limits.maxTokenMs) {
        throw invalid([{ path: ['expiresIn'], message: `must be at most ${limits.maxTokenMs / 86_400_000}d` }]);
      }

      const issued = await bus.call('identity.sign', { claims: { sub: subject, roles, tenant }, lifetimeMs });
      // Nobody has the token until the ledger says that it exists.
      await step((state) =>
        state.record({
          type: 'token.issued',
          actor,
          tokenId: issued.id,
          holder: subject,
          roles,
          expiresAt: issued.expiresAt,
        }),
      );
      return issued;
    },

    async revokeTokens({ subject: actor, step }, { body: { id, subject } }) {
      if ((id === undefined) === (subject === undefined)) {
        throw invalid([{ path: [], message: 'must have exactly one of id and subject' }]);
      }
      if (subject !== undefined) requireOrdinarySubject(subject, 'subject');
      await step(
        (state) => {
          // A token that is revoked by its id takes with it whatever was derived from it, whenever that was signed.
          state.tables.revocations.put(
            id ? { id: `token/${id}`, at: Number.MAX_SAFE_INTEGER } : { id: `subject/${subject}`, at: state.now },
          );
          state.record({ type: 'token.revoked', actor, tokenId: id, holder: subject });
        },
        { urgent: true },
      );
      return {};
    },
  } satisfies Partial<Handlers>;
}
