// Whose socket it is. The token is checked again at every use, and may be replaced by a newer one of the same subject.
import Type from 'typebox';
import { Problem } from '#contracts/problems';
import { Strict, TenantId } from '#contracts/shapes';
import { type Authenticated, closeCodes, socketLimits } from '#contracts/socket';
import { parse } from '#contracts/validate';
import type { Credential } from '../access/credential.ts';
import type { Line } from './line.ts';
import type { Needs } from './serve.ts';

/** A longer delay overflows a timer. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const Presented = Strict({ token: Type.String(), tenant: Type.Optional(TenantId) });

export class Bearer {
  /** The tenant that the operator acts in, unless a call names another. */
  tenant: string | undefined;
  onKnown?: () => void;
  readonly #needs: Needs;
  readonly #line: Line;
  #held: { token: string; credential: Credential } | undefined;
  /** Calls that were sent behind an `authenticate` wait for it. */
  #presenting: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout;

  constructor(needs: Needs, line: Line) {
    this.#needs = needs;
    this.#line = line;
    this.#timer = setTimeout(
      () => this.#turnAway('No token came in time. Call authenticate.'),
      socketLimits.strangerMs,
    );
    line.closed.addEventListener('abort', () => clearTimeout(this.#timer));
  }

  /** A token that is refused changes nothing. */
  present(params: unknown): Promise<Authenticated> {
    const presented = this.#presenting.then(() => this.#accept(parse(Presented, params)));
    this.#presenting = presented.catch(() => {});
    return presented;
  }

  /** Revocation is left to the operation. */
  async credential(): Promise<Credential> {
    await this.#presenting;
    if (this.#held) return this.#needs.tokens.verify(this.#held.token);
    throw new Problem('unauthenticated', 'Call authenticate first.', { control: 1 });
  }

  /** Closes the socket if its token is no longer good. Says whether it is. */
  async confirm(): Promise<boolean> {
    try {
      await this.#needs.authority.requireUnrevoked(await this.credential());
    } catch (error) {
      if (error instanceof Problem && error.code === 'unauthenticated') this.#turnAway(error.message);
    }
    return !this.#line.closed.aborted;
  }

  async #accept({ token, tenant }: { token: string; tenant?: string }): Promise<Authenticated> {
    const credential = await this.#needs.tokens.verify(token);
    await this.#needs.authority.requireUnrevoked(credential);
    const before = this.#held?.credential ?? credential;
    if (before.subject !== credential.subject || before.tenant !== credential.tenant) {
      throw new Problem('forbidden', "That token is someone else's. Open a new socket for it.");
    }
    this.#held = { token, credential };
    this.tenant = tenant ?? this.tenant;
    this.onKnown?.();

    const expiresInMs = credential.expiresAt - this.#needs.now();
    clearTimeout(this.#timer);
    if (expiresInMs < MAX_TIMER_MS && !this.#line.closed.aborted) {
      this.#timer = setTimeout(() => this.#turnAway('The token has expired.'), expiresInMs);
    }
    return { subject: credential.subject, expiresInMs };
  }

  #turnAway(reason: string): void {
    this.#line.close(closeCodes.unauthenticated, reason);
  }
}
