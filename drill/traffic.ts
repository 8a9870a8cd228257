// Clients that behave as real ones should: whatever goes wrong, they send the same request again, to either gateway.
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '#contracts/problems';
import type { EffectView, RunView } from '#contracts/views';
import type { Client } from '../clients/sdk/client.ts';
import type { Random } from './random.ts';
import { type Tenant, TOOL, WORKFLOW } from './tenant.ts';
import type { Payment } from './upstream.ts';

/** What each run may pay out. About a third of runs want more. */
export const RUN_CAP = 600;
const PATIENCE_MS = 3000;
const GIVE_UP_MS = 120_000;

/** One payment, and everything that its client was told about it. */
export interface Attempted {
  tenant: string;
  runId: string;
  payment: Payment;
  /** Its run's cancel had been acknowledged before it was first sent. */
  afterCancel: boolean;
  /** The last answer: an effect, or a denial. */
  effect?: EffectView;
  denial?: Problem;
  /** A decision that a gateway acknowledged. */
  decided?: 'APPROVED' | 'REJECTED';
}

export class Traffic {
  readonly attempted: Attempted[] = [];
  /** Runs whose cancel was acknowledged. */
  readonly cancelled = new Set<string>();
  /** By name, the state that each hosted run was last seen in. */
  readonly hosted = new Map<string, RunView['state']>();
  retries = 0;

  /** Runs one after another until `goOn` says no. */
  async work(tenant: Tenant, random: Random, name: string, goOn: () => boolean): Promise<void> {
    for (let count = 0; goOn(); count++) await this.#run(tenant, random, `${name}-${count}`);
  }

  /** Keeps one hosted run going, so that whenever a worker is killed it has a run to lose. */
  async host({ admins }: Tenant, goOn: () => boolean): Promise<void> {
    for (let count = 0; goOn(); count++) {
      const name = `hosted-${count}`;
      const body = { workflow: WORKFLOW, input: { name } };
      let run = await this.#insist(admins, (admin) => admin.call('openRun', { body, idempotencyKey: name }));
      for (const deadline = Date.now() + GIVE_UP_MS; ; await sleep(100)) {
        if (run instanceof Problem) throw run;
        this.hosted.set(name, run.state);
        if (run.sealedAt || Date.now() > deadline) break;
        const params = { runId: run.id };
        run = await this.#insist(admins, (admin) => admin.call('getRun', { params }));
      }
    }
  }

  /** Resolves to the answer or to a refusal. Anything else is tried again. */
  async #insist<Result>(clients: Client[], send: (client: Client) => Promise<Result>): Promise<Result | Problem> {
    for (let tries = this.attempted.length, deadline = Date.now() + GIVE_UP_MS; ; tries++) {
      try {
        return await send((clients[tries % clients.length] as Client).with({ timeoutMs: PATIENCE_MS }));
      } catch (error) {
        const { status, code } = error instanceof Problem ? error.toJSON() : { status: 503, code: undefined };
        if (status !== 503 && code !== 'overloaded') {
          if (status >= 500 || status === 401) throw error;
          return error as Problem;
        }
        if (Date.now() > deadline) throw error;
        this.retries += 1;
        await sleep(100);
      }
    }
  }

  async #run({ name: tenant, admins }: Tenant, random: Random, name: string): Promise<void> {
    const body = { request: name, limits: [{ id: 'cap', tool: TOOL, sum: 'args.amount', max: RUN_CAP }] };
    const run = await this.#insist(admins, (admin) => admin.call('openRun', { body, idempotencyKey: name }));
    if (run instanceof Problem) throw run;
    const params = { runId: run.id };
    const agents = admins.map((admin) => admin.with({ token: run.token }));

    const cancel = async (afterMs: number): Promise<void> => {
      await sleep(afterMs);
      const answer = await this.#insist(admins, (admin) => admin.call('cancelRun', { params }));
      if (answer instanceof Problem) throw answer;
      this.cancelled.add(run.id);
    };
    const pay = async (index: number): Promise<void> => {
      const answer = random.chance(4) ? 'refuse' : random.chance(2) ? 'crash' : 'ok';
      const payment: Payment = {
        name: `${name}-${index}`,
        amount: random.between(1, 100),
        delayMs: random.chance(5) ? 500 : random.between(0, 30),
        answer,
      };
      const [pauseMs, twice, decision] = [
        random.between(0, 800),
        random.chance(20),
        random.chance(75) ? 'approve' : 'reject',
      ] as const;
      await sleep(pauseMs);
      const attempt: Attempted = { tenant, runId: run.id, payment, afterCancel: this.cancelled.has(run.id) };
      this.attempted.push(attempt);
      await Promise.all([this.#propose(agents, attempt), twice && this.#propose(agents.toReversed(), { ...attempt })]);
      if (attempt.effect?.state === 'AWAITING_APPROVAL') await this.#decide(admins, attempt, decision);
    };

    const cancelAfterMs = random.chance(25) ? random.between(0, 800) : undefined;
    await Promise.all([
      cancelAfterMs === undefined || cancel(cancelAfterMs),
      ...Array.from({ length: random.between(4, 16) }, (_, index) => pay(index)),
    ]);
    await this.#insist(agents, (agent) => agent.call('finishRun', { params, body: {} }));
  }

  async #propose(agents: Client[], attempt: Attempted): Promise<void> {
    const request = {
      body: { tool: TOOL, args: attempt.payment },
      query: { wait: 2 },
      idempotencyKey: attempt.payment.name,
    };
    const answer = await this.#insist(agents, (agent) => agent.call('proposeEffect', request));
    if (answer instanceof Problem) attempt.denial = answer;
    else attempt.effect = answer;
  }

  async #decide(admins: Client[], attempt: Attempted, decision: 'approve' | 'reject'): Promise<void> {
    const params = { id: attempt.effect?.approvalId as string };
    const answer = await this.#insist(admins, async (admin) => {
      const { approvedSetHash } = await admin.call('getApproval', { params });
      return admin.call(decision, { params, body: { approvedSetHash } });
    });
    if (!(answer instanceof Problem)) attempt.decided = decision === 'approve' ? 'APPROVED' : 'REJECTED';
    else if (answer.code !== 'too_late') throw answer;
  }
}
