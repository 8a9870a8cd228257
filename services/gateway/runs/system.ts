// Sluice's own outbound work crosses the gate too, in a run that names only that job's tools.
import type { JsonObject } from '#contracts/json';
import { SYSTEM } from '#contracts/tokens';
import type { Credential } from '../access/credential.ts';
import type { Landing } from '../effects/dispatcher.ts';
import type { Parts } from '../parts.ts';
import { answerOf } from '../views.ts';
import { newRunId, openRun } from './open.ts';
import { stopRun } from './stop.ts';

const GRACE_MS = 60_000;

export type SystemNeeds = Pick<Parts, 'lanes' | 'reader' | 'gate' | 'dispatcher'>;

export interface SystemJob {
  tenant: string;
  tools: string[];
  /** How long its calls may take in all. */
  withinMs: number;
  /** The person whose data it handles. Its payloads are sealed under their key, and erased with it. */
  owner?: string;
}

/** Throws a denial as a problem. Otherwise it waits for the outcome. */
export type SystemCall = (tool: string, args: JsonObject) => Promise<Landing>;

/** The run fails if `work` throws. */
export async function inSystemRun<Result>(
  needs: SystemNeeds,
  { tenant, tools, withinMs, owner = SYSTEM }: SystemJob,
  work: (call: SystemCall) => Promise<Result>,
): Promise<Result> {
  const { lanes, gate, dispatcher } = needs;
  const runId = newRunId();
  const waitMs = withinMs + GRACE_MS;
  const brief = { request: '', vouched: false, tools };
  const { openedAt: issuedAt, expiresAt } = await lanes.run(tenant, (state) =>
    openRun(state, { id: runId, kind: 'system', owner, opener: SYSTEM, expiresAt: state.now + waitMs, brief }),
  );
  const proposer: Credential = {
    tokenId: runId,
    subject: SYSTEM,
    roles: ['agent'],
    tenant,
    runId,
    issuedAt,
    expiresAt,
  };

  let calls = 0;
  let signal: 'finish' | 'fail' = 'fail';
  try {
    const result = await work(async (tool, args) => {
      const proposed = await gate.propose(tenant, proposer, `${++calls}`, tool, args);
      const landing = await dispatcher.watch(tenant, proposed.effect, ['ADMITTED'], waitMs);
      return { effect: landing.effect, answer: await answerOf(needs, tenant, landing) };
    });
    signal = 'finish';
    return result;
  } finally {
    await lanes.run(tenant, (state) => stopRun(state, runId, { signal, reason: 'finished', actor: SYSTEM }));
  }
}

/** The result, as JSON text. Throws unless the call succeeded. */
export function resultOf({ effect, answer }: Landing): string {
  if (effect.state === 'SUCCEEDED' && answer?.result !== undefined) return answer.result;
  throw new Error(answer?.error?.message ?? 'The server did not answer.');
}
