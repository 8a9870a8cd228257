import type { RunCheck } from '#contracts/checks';
import type { Brief } from '../runs/brief.ts';

/** A check is `defined` if it is in the tenant's file. Any other can do no more than the run that it checks. */
export interface Declared {
  check: RunCheck;
  defined: boolean;
}

export function checksOf({ task, checks = [] }: Brief): Declared[] {
  // A specialist has no name, and a model wrote its definition.
  const defined = task?.name !== undefined;
  // The loop holds a model to the agent's `output`. Nothing else would hold a workflow that stands in for it.
  const schema = task?.standsFor?.output;
  return [
    ...(schema ? [{ check: { kind: 'output' as const, schema }, defined }] : []),
    ...[task?.agent, task?.workflow, task?.standsFor]
      .flatMap((each) => each?.checks ?? [])
      .map((check) => ({ check, defined })),
    ...checks.map((check) => ({ check, defined: false })),
  ];
}
