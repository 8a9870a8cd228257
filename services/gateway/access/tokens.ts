import type { JWT } from '@fastify/jwt';
import { LRUCache } from 'lru-cache';
import Type from 'typebox';
import { Problem } from '#contracts/problems';
import { Id } from '#contracts/shapes';
import { Claims } from '#contracts/tokens';
import { parse } from '#contracts/validate';
import type { Logger } from '#infra/log';
import { tokenRules } from '../gate/1-authentication.ts';
import type { Credential } from './credential.ts';
import type { IssuerKeys } from './issuer-keys.ts';

const Payload = Type.Object({ ...Claims.properties, jti: Id, iat: Type.Number(), exp: Type.Number() });

/** Turns a bearer token into a credential. Each signature is checked once; expiry is checked every time. */
export class Tokens {
  readonly #jwt: JWT;
  readonly #keys: IssuerKeys;
  readonly #now: () => number;
  readonly #log: Logger;
  readonly #verified = new LRUCache<string, Credential>({ max: 20_000 });
  #refusals = 0;
  #loggedAt = 0;

  constructor(jwt: JWT, keys: IssuerKeys, now: () => number, log: Logger) {
    this.#jwt = jwt;
    this.#keys = keys;
    this.#now = now;
    this.#log = log;
  }

  async verify(token: string | undefined): Promise<Credential> {
    if (!token) throw this.#refuse('Send a token as "Authorization: Bearer TOKEN".');
    const credential = this.#verified.get(token) ?? (await this.#check(token));
    if (this.#now() >= credential.expiresAt) throw this.#refuse('The token has expired.');
    return credential;
  }

  async #check(token: string): Promise<Credential> {
    const { header } = this.#orRefuse(
      () => this.#jwt.decode(token, { complete: true }) as { header: { kid?: unknown } },
    );
    const key = await this.#keys.find(header.kid);
    if (!key) throw this.#refuse('The token was not signed by a key of the issuer.');
    const claims = this.#orRefuse(() =>
      parse(Payload, this.#jwt.verify(token, { ...tokenRules, key, clockTimestamp: this.#now() })),
    );

    const { jti: tokenId, sub: subject, roles, tenant, run: runId, grantor, via, visit } = claims;
    if (roles.includes('operator') === (tenant !== undefined)) {
      throw this.#refuse("Every token but the operator's names a tenant.");
    }
    const credential = {
      tokenId,
      subject,
      roles,
      tenant,
      runId,
      grantor,
      via,
      visit,
      issuedAt: Math.round(claims.iat * 1000),
      expiresAt: claims.exp * 1000,
    };
    this.#verified.set(token, credential);
    return credential;
  }

  #orRefuse<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.#refuse((error as Error).message);
    }
  }

  /** These requests have no tenant, so they are counted and logged, and reach no ledger. */
  #refuse(detail: string): Problem {
    this.#refusals += 1;
    if (Date.now() - this.#loggedAt >= 1000) {
      this.#loggedAt = Date.now();
      this.#log.warn({ refusals: this.#refusals }, 'requests were refused for their tokens');
    }
    return new Problem('unauthenticated', detail, { control: 1 });
  }
}
