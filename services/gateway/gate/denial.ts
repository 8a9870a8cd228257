import { Problem, type ProblemDocument, problemCodes } from '#contracts/problems';
import type { Denial } from '#contracts/views';

/** Why a control objects. `exhausts` names a run that has no room left in a limit on the whole of it. */
export type Refusal = Omit<Denial, 'control'> & { exhausts?: string };

/** Whether the denial came from a part of Sluice being down, and says nothing about the call. */
export function isOutage({ code }: Denial): boolean {
  return problemCodes[code][0] === 503;
}

/** What the ledger says of a denial. A run's own rules may quote personal data, and the ledger cannot be erased. */
export function recordedDenial({
  control,
  code,
  rule,
  reason,
}: Denial): Pick<Denial, 'control' | 'code' | 'rule'> & { reason?: string } {
  return { control, code, rule, reason: code === 'outside_capability' ? undefined : reason };
}

export function problemOf(
  { code, reason, control, rule, retryAfterSeconds }: Denial,
  about: Pick<ProblemDocument, 'covenantVersion' | 'effectId' | 'approvalId'> = {},
): Problem {
  return new Problem(code, reason, { control, rule, retryAfterSeconds, ...about });
}
