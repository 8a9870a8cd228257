// The gateway's side of the built-in provider: nothing that it hands out leaves before the ledger has it.
import type { Happening, RelayedRequest, RelayedResponse } from '#contracts/identity';
import { Problem } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import type { Logger } from '#infra/log';
import { isRevoked, revokeForGood, revokeSoFar } from '../gate/1-authentication.ts';
import type { StepOptions } from '../state/lane.ts';
import type { Lanes } from '../state/lanes.ts';
import type { TenantState } from '../state/tenant-state.ts';

const RELAY_TIMEOUT_MS = 30_000;

/** For recording what the identity service has already done, which a busy lane or a short outage must not lose. */
export const ALREADY_DONE: StepOptions = { urgent: true, insistMs: 10_000 };

/** False if the token must be withheld. */
function record(state: TenantState, happening: Happening): boolean {
  const { subject: actor } = happening;
  switch (happening.kind) {
    case 'token': {
      const { tokenId, roles, expiresAt, client, via, authenticatedAt, signIn } = happening;
      if (isRevoked(state, { tokenId, subject: actor, via, issuedAt: authenticatedAt })) return false;
      if (signIn?.begins) state.record({ type: 'person.signed_in', actor, signIn: signIn.id, client });
      state.record({ type: 'token.issued', actor, tokenId, holder: actor, roles, client, expiresAt });
      return true;
    }
    case 'password':
      if (happening.reset) revokeSoFar(state, `subject/${actor}`);
      state.record({ type: 'person.password_set', actor, reset: happening.reset });
      return true;
    case 'ending':
      revokeForGood(state, happening.signIn);
      state.record({ type: 'person.signed_out', actor, signIn: happening.signIn, reason: happening.reason });
      return true;
  }
}

function withheld({ headers }: RelayedResponse): RelayedResponse {
  const body = JSON.stringify({ error: 'invalid_grant', error_description: 'the grant has been revoked' });
  return { status: 400, headers, body, happenings: [] };
}

interface Needs {
  bus: Bus;
  lanes: Lanes;
  log: Logger;
  /** Where people reach this gateway. It never comes from a request. */
  origin(): string;
  /** False when an outside issuer signs people in. */
  isOn: boolean;
}

export class BuiltInProvider {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get isOn(): boolean {
    return this.#needs.isOn;
  }

  requireOn(): void {
    if (!this.isOn) throw new Problem('conflict', 'People and clients are managed at the outside issuer.');
  }

  linkTo({ path, expiresAt }: { path: string; expiresAt: string }): { url: string; expiresAt: string } {
    return { url: this.#needs.origin() + path, expiresAt };
  }

  async relay(request: Omit<RelayedRequest, 'origin'>): Promise<RelayedResponse> {
    const { bus, origin } = this.#needs;
    const response = await bus.call(
      'identity.relay',
      { ...request, origin: origin() },
      { timeoutMs: RELAY_TIMEOUT_MS },
    );
    for (const happening of response.happenings) if (!(await this.#record(happening))) return withheld(response);
    return response;
  }

  async #record(happening: Happening): Promise<boolean> {
    const { lanes, log } = this.#needs;
    if (happening.tenant === undefined) {
      // The operator has no ledger.
      log.info({ happening }, "the operator's account was used");
      return true;
    }
    // A backend can ask again, so it waits its turn. A person's code or refresh token is already spent.
    const options = happening.kind === 'token' && !happening.signIn ? {} : ALREADY_DONE;
    return lanes.run(happening.tenant, (state) => state.isLive && record(state, happening), options);
  }
}
