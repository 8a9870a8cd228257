// Brings the evidence service what it asks for.
import { checkLimits, type Fact, type Need } from '#contracts/checks';
import type { Rule } from '#contracts/covenant';
import { canonical, digestOf } from '#contracts/json';
import { Problem } from '#contracts/problems';
import { recordedCallOf } from '../gate/proposal.ts';
import { briefOf } from '../runs/brief.ts';
import { runIdOf } from '../runs/open.ts';
import { callWithin, isFinal, type SystemNeeds } from '../runs/system.ts';
import { findTool } from '../tenants/catalog.ts';
import { answerOf } from '../views.ts';
import type { Declared } from './declared.ts';

const ONLY_READS: Rule = {
  id: 'only-reads',
  deny: '*',
  when: { 'tool.access': { eq: 'write' } },
  reason: 'A check may only read with this tool, and the tool is not declared a read.',
};

export interface Errand {
  tenant: string;
  /** The open run under which the checks' calls are made. */
  hostId: string;
  /** With the same key, no call is made twice. */
  key: string;
  checks: Declared[];
  deadlineMs: number;
}

type NeedOf<Kind extends Need['of']> = Extract<Need, { of: Kind }>;

async function call(parts: SystemNeeds, errand: Errand, need: NeedOf<'call'>): Promise<Fact> {
  const { tenant, hostId, key, checks, deadlineMs } = errand;
  const { connectors } = await parts.lanes.run(tenant, (state) => briefOf(state, state.runs.get(hostId)));
  const defined = checks[need.check]?.defined;
  const landing = await callWithin(parts, {
    tenant,
    parentId: hostId,
    id: runIdOf([tenant, 'check', hostId, key, digestOf(need)]),
    tool: need.tool,
    args: need.args,
    rules: need.readOnly ? [ONLY_READS] : [],
    defined,
    connectors: defined ? undefined : connectors,
    waitMs: deadlineMs - Date.now(),
  }).catch((error: unknown) => {
    // A denial is a finding. An outage is not, and uses up no attempt.
    if (isFinal(error)) return error;
    throw error;
  });
  if (landing instanceof Problem) return { error: landing.message };

  const { effect, answer } = landing;
  if (effect.state === 'ADMITTED' || effect.state === 'AWAITING_APPROVAL') {
    const why = effect.state === 'ADMITTED' ? 'is still running' : `waits for approval ${effect.approvalId}`;
    throw new Problem('checking', `A check's call of ${need.tool} ${why}. Send the same request again.`, {
      retryAfterSeconds: 1,
    });
  }
  const error = effect.denial?.reason ?? answer?.error?.message;
  return { state: effect.state, result: answer?.result, error, refused: answer?.error?.code === 'upstream_refused' };
}

async function recall(parts: SystemNeeds, tenant: string, { effectId, abridged }: NeedOf<'effect'>): Promise<Fact> {
  const { effect, args } = await parts.lanes.run(tenant, (state) => {
    const found = state.effects.get(effectId);
    return { effect: found, args: recordedCallOf(state, found).args };
  });
  const { result } = (await answerOf(parts, tenant, { effect })) ?? {};
  // One character more shows that there was more.
  const cut = (text?: string): string | undefined =>
    abridged ? text?.slice(0, checkLimits.shownCharacters + 1).toWellFormed() : text;
  return { state: effect.state, args: cut(canonical(args)), result: cut(result) };
}

export async function factFor(parts: SystemNeeds, errand: Errand, need: Need): Promise<Fact> {
  if (need.of === 'call') return call(parts, errand, need);
  if (need.of === 'effect') return recall(parts, errand.tenant, need);
  return parts.lanes.run(errand.tenant, (state) => ({ reads: findTool(state, need.tool)?.route.access === 'read' }));
}
