import { type IssuedToken, OPERATOR } from '#contracts/tokens';
import type { Ground } from '#infra/service';

const OPERATOR_TOKEN_MS = 7 * 24 * 3_600_000;

/** Whoever can start Sluice's gateway is its operator. */
export function operatorToken(
  { bus }: Pick<Ground, 'bus'>,
  lifetimeMs: number = OPERATOR_TOKEN_MS,
): Promise<IssuedToken> {
  return bus.call('identity.sign', { claims: { sub: OPERATOR, roles: ['operator'] }, lifetimeMs });
}
