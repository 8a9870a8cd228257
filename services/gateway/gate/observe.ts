import { annotate, recordSpan } from '#infra/telemetry/spans';
import { instruments } from '../metrics.ts';
import type { Proposal } from './proposal.ts';
import type { Passage } from './steps.ts';

function verdictOf(passage: Passage, { controlTimes }: Proposal): string {
  if ('denial' in passage) return 'denied';
  if (passage.admitted) return 'admitted';
  return controlTimes && passage.effect.state === 'AWAITING_APPROVAL' ? 'parked' : 'replayed';
}

/** Reports a pass once it is committed. A step may run many times, so it cannot report for itself. */
export function observe(tenant: string, proposal: Proposal, passage: Passage): void {
  const verdict = verdictOf(passage, proposal);
  const denial = 'denial' in passage ? passage.denial : undefined;
  const why = denial && { 'sluice.control': denial.control, 'sluice.code': denial.code };
  instruments().verdicts.add(1, { 'sluice.tenant': tenant, 'sluice.verdict': verdict, ...why });
  annotate({
    'sluice.verdict': verdict,
    'gen_ai.tool.name': proposal.tool,
    'sluice.effect.id': denial ? undefined : proposal.effectId,
  });

  for (const { control, name, start, end } of proposal.controlTimes ?? []) {
    recordSpan(
      `control ${control} ${name}`,
      start,
      end,
      control === denial?.control ? { ...why, 'sluice.rule': denial.rule } : {},
    );
  }
}
