import { randomUUID } from 'node:crypto';
import { SignJWT } from 'jose';
import { AUDIENCE, ISSUER } from '#contracts/tokens';
import type { Ground, RunningService } from '#infra/service';
import { forgetTenant } from './forget.ts';
import { loadSigningKeys } from './signing-keys.ts';

/** Signs tokens and publishes the keys that verify them. The gateway decides who is given one. */
export async function startIdentity({ bus, db, masterKey }: Ground): Promise<RunningService> {
  const { keySet, signer } = await loadSigningKeys(db, masterKey);

  await bus.serve({
    'identity.keys': () => keySet,
    'identity.forget-tenant': ({ tenant }) => forgetTenant(db, tenant).then(() => ({})),

    async 'identity.sign'({ claims, lifetimeMs, notAfter = Number.POSITIVE_INFINITY }) {
      const id = randomUUID();
      const now = db.now();
      const exp = Math.ceil(Math.min(now + lifetimeMs, notAfter) / 1000);
      // `iat` keeps its milliseconds, so that a revocation spares a token issued later in the same second.
      const token = await new SignJWT({ ...claims, iss: ISSUER, aud: AUDIENCE, jti: id, iat: now / 1000, exp })
        .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid: signer.kid })
        .sign(signer.key);
      return { token, id, expiresAt: new Date(exp * 1000).toISOString() };
    },
  });
  return { stop: async () => {} };
}
