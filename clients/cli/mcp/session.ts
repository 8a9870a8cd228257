import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose/jwt/decode';
import { limits } from '#contracts/limits';
import { ISSUER } from '#contracts/tokens';
import type { Client } from '../../sdk/client.ts';
import { type ConnectionOptions, connect, connectToTenant, unlessForbidden } from '../connection.ts';

/** Room for a clock that runs ahead of the server's. */
const EXPIRY_MARGIN_MS = 86_400_000;
const FINISH_WAIT_MS = 1500;

export interface BridgeOptions extends ConnectionOptions {
  connector?: string;
  tools?: string[];
  project?: string;
}

interface Pass {
  token: string;
  /** The run that the bridge opened. It has none if it was given an agent's token. */
  runId?: string;
}

/**
 * The bridge's standing with the gateway. Given a person's credential it opens one run, and MCP requests carry only
 * that run's token. It never opens a second, so a cancelled agent stays stopped until the person starts it again.
 */
export class Session {
  readonly #options: BridgeOptions;
  readonly #openingKey = randomUUID();
  readonly #expiresAt = new Date(Date.now() + limits.maxRunMs - EXPIRY_MARGIN_MS).toISOString();
  #client?: Promise<Client>;
  #pass?: Promise<Pass>;

  constructor(options: BridgeOptions) {
    this.#options = options;
  }

  async target(): Promise<{ url: string; token: string }> {
    this.#pass ??= this.#open().catch((error) => {
      this.#pass = undefined;
      throw error;
    });
    const { token } = await this.#pass;
    const { connector } = this.#options;
    const base = (await this.#connect()).options.url.replace(/\/$/, '');
    return { url: `${base}/mcp${connector ? `/${encodeURIComponent(connector)}` : ''}`, token };
  }

  /** A gateway that restarts may come back on another port. */
  forgetAddress(): void {
    this.#client = undefined;
  }

  /** False if there is no other token to be had. */
  async renew(refused: string): Promise<boolean> {
    const { token, runId } = (await this.#pass) as Pass;
    if (!runId) return false;
    if (token !== refused) return true;
    this.forgetAddress();
    const renewed = await (await this.#connect()).call('renewRunToken', { params: { runId } });
    this.#pass = Promise.resolve({ token: renewed.token, runId });
    return true;
  }

  async finish(): Promise<void> {
    const { token, runId } = (await this.#pass) ?? {};
    if (!runId) return;
    this.forgetAddress();
    await (await this.#connect()).with({ token, timeoutMs: FINISH_WAIT_MS }).call('finishRun', { params: { runId } });
  }

  #connect(): Promise<Client> {
    this.#client ??= connect(this.#options).catch((error) => {
      this.#client = undefined;
      throw error;
    });
    return this.#client;
  }

  async #open(): Promise<Pass> {
    const { tools, project } = this.#options;
    const client = await connectToTenant(this.#options);
    const { token, tenant } = client.options;
    const { iss, roles } = decodeJwt(token);
    if (iss === ISSUER && [roles].flat().includes('agent')) {
      if (tools || project) throw new Error("--tools and --project shape a new run, so they take a person's token.");
      return { token };
    }
    // Another tenant may be created while this runs.
    this.#options.tenant = tenant;
    const body = { request: '', tools, project, expiresAt: this.#expiresAt };
    const opening = client.call('openRun', { body, idempotencyKey: this.#openingKey });
    // Only the gateway knows whether an outside issuer's token is an agent's, and MCP refuses it if it is not.
    const run = await (iss === ISSUER || tools || project ? opening : unlessForbidden(opening));
    if (!run) return { token };
    console.error(`sluice mcp: working in run ${run.id}. "sluice cancel ${run.id}" stops it.`);
    return { token: run.token as string, runId: run.id };
  }
}
