// Control 1: the token is RS256, from the issuer, for this audience, in date and unrevoked.
import type { VerifyOptions } from '@fastify/jwt';
import { AUDIENCE, ISSUER } from '#contracts/tokens';
import type { Credential } from '../access/credential.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { problemOf, type Refusal } from './denial.ts';
import type { Pass } from './pass.ts';

/** Checked at ingress, before the body is read. Revocation is the tenant's state, so it is checked at every pass. */
export const tokenRules: Partial<VerifyOptions> = {
  algorithms: ['RS256'],
  allowedIss: ISSUER,
  allowedAud: AUDIENCE,
  requiredClaims: ['iss', 'aud', 'exp', 'iat', 'sub', 'jti'],
};

type Revocable = Pick<Credential, 'tokenId' | 'subject' | 'grantor' | 'via' | 'issuedAt'>;

const revoked: Refusal = { code: 'unauthenticated', reason: 'The token has been revoked.' };

export function isRevoked(
  state: TenantState,
  { tokenId, subject, grantor = subject, via = [], issuedAt }: Revocable,
): boolean {
  const { revocations } = state.tables;
  const names = [`subject/${subject}`, `subject/${grantor}`, ...[tokenId, ...via].map((id) => `token/${id}`)];
  for (const name of names) revocations.want(name);
  return names.some((name) => issuedAt <= (revocations.find(name)?.at ?? 0));
}

export function requireUnrevoked(state: TenantState, credential: Credential): void {
  if (isRevoked(state, credential)) throw problemOf({ control: 1, ...revoked });
}

export function authentication({ state, proposal }: Pass): Refusal | undefined {
  return isRevoked(state, proposal.proposer) ? revoked : undefined;
}
