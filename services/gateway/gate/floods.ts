import { LRUCache } from 'lru-cache';
import { limits } from '#contracts/limits';
import { Problem } from '#contracts/problems';

const SLOWEST_PACE = 20;

interface Flood {
  /** How many more refusals the tenant may run up before it is paced. */
  allowance: number;
  countedAt: number;
  /** The tokens that have been running into a rate limit, and that limit's rate. */
  tokens: Set<string>;
  perSecond: number;
  nextAt: number;
}

/**
 * A denial is recorded, which costs nearly what an admission does. So agents that keep on far past a rate limit are let
 * into the gate only at that limit's own pace, evenly, and the rest is turned away as overload. Other tenants then do
 * not pay for it, and nor do this tenant's other agents.
 */
export class Floods {
  readonly #floods = new LRUCache<string, Flood>({ max: 10_000, ttl: 60_000 });

  noteRateDenial(tenant: string, tokenId: string, perSecond: number): void {
    const flood = this.#floods.get(tenant) ?? {
      allowance: limits.rateDenialBurst,
      countedAt: Date.now(),
      tokens: new Set(),
      perSecond,
      nextAt: 0,
    };
    this.#floods.set(tenant, flood);
    if (this.#hasAllowance(flood)) flood.tokens.clear();
    else flood.tokens.add(tokenId);
    flood.perSecond = Math.max(perSecond, SLOWEST_PACE);
    flood.allowance -= 1;
  }

  /** Whether the token is being paced. Throws if this call is not one of those let in. */
  isPacing(tenant: string, tokenId: string): boolean {
    const flood = this.#floods.get(tenant);
    if (!flood?.tokens.has(tokenId) || this.#hasAllowance(flood)) return false;
    if (Date.now() >= flood.nextAt) {
      flood.nextAt = Date.now() + 1000 / flood.perSecond;
      return true;
    }
    flood.allowance -= 1;
    throw new Problem('overloaded', 'This agent is far over a rate limit, and is being slowed down.', {
      retryAfterSeconds: 1,
    });
  }

  #hasAllowance(flood: Flood): boolean {
    const now = Date.now();
    const earned = ((now - flood.countedAt) / 1000) * limits.rateDenialsPerSecond;
    // A second's debt at most, so that pacing ends a second after the flood does.
    flood.allowance = Math.min(
      Math.max(flood.allowance, -limits.rateDenialsPerSecond) + earned,
      limits.rateDenialBurst,
    );
    flood.countedAt = now;
    return flood.allowance > 0;
  }
}
