// A call as it leaves. Masking comes before hashing, so rules, approvers and the ledger see what the provider sees.
import type { Dispatch } from '#contracts/dispatch';
import type { JsonObject } from '#contracts/json';
import { limits } from '#contracts/limits';
import { type Mask, maskLimits } from '#contracts/masking';
import { Problem } from '#contracts/problems';
import { tariffOf } from '#contracts/tariffs';
import type { Proposal } from '../gate/proposal.ts';
import { newPayload } from '../state/payload.ts';
import type { EffectRow } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';
import type { CatalogTool } from '../tenants/catalog.ts';

export interface Outgoing extends Pick<Dispatch, 'masked'> {
  args: JsonObject;
  argsText: string;
}

export type MaskQuestion = { masks: Mask[]; key: string; argsText: string };
export type MaskAnswer = Omit<Outgoing, 'args'> | 'nothing' | 'too many' | 'timed out';
export type MaskElsewhere = (tenant: string, question: MaskQuestion) => Promise<MaskAnswer>;

const REFUSALS = {
  'too many': `args holds more than ${maskLimits.valuesPerCall} different values to mask.`,
  'timed out': `args could not be masked within ${maskLimits.searchMs} ms.`,
  'too large': `args is over the limit of ${limits.argumentBytes} bytes once it is masked.`,
};

/** Undefined if the call leaves as it came. Throws if it cannot be masked. */
export function maskedCall(
  state: TenantState,
  proposal: Proposal,
  { route, hash }: CatalogTool,
  elsewhere: MaskElsewhere,
): Outgoing | undefined {
  const { masks } = route;
  if (!masks || tariffOf(route, proposal.args)?.local !== false) return undefined;
  const { tenant, key } = state;
  const answer = proposal.masking.get([hash], async () => {
    const found = await elsewhere(tenant, { masks, key: key.hash('placeholders', ''), argsText: proposal.argsText });
    if (typeof found === 'string') return found;
    if (Buffer.byteLength(found.argsText) > limits.argumentBytes) return 'too large';
    return { ...found, args: JSON.parse(found.argsText) };
  });
  if (answer === 'nothing') return undefined;
  if (typeof answer === 'string') throw new Problem('too_large', REFUSALS[answer]);
  return answer;
}

export type Masking = Outgoing | Exclude<MaskAnswer, object> | 'too large';

/** A parked call may be taken up by any gateway, which will need the values for its answer. */
export function keepMasked(state: TenantState, effect: EffectRow, { masked }: Outgoing): EffectRow {
  if (!masked) return effect;
  const payload = newPayload(JSON.stringify(masked));
  const event = { runId: effect.runId, effectId: effect.id, payloadHash: payload.hash };
  return state.effects.update(effect.id, { maskedSeq: state.record({ type: 'effect.masked', ...event }, payload) });
}

export function keptMasked(state: TenantState, { maskedSeq }: EffectRow): Outgoing['masked'] {
  return maskedSeq === undefined ? undefined : state.document(maskedSeq, ({ text }) => JSON.parse(text));
}
