import type { FieldError } from '#contracts/problems';
import { durationMs } from '#contracts/shapes';
import type { TenantState } from '../state/tenant-state.ts';
import { type Configuration, configurationOf } from '../tenants/configuration.ts';

/** Its id in the table of due work. */
export const RETENTION = 'retention';

type Provided = Pick<Configuration, 'file' | 'base'>;

function periodIn({ file, base }: Provided): string | undefined {
  return file.retention?.payloads ?? base?.retention?.payloads;
}

export function retentionErrors(provided: Provided): FieldError[] {
  const { file, base } = provided;
  const period = periodIn(provided);
  if (period === undefined) return [];
  const error = (message: string): FieldError[] => [{ path: ['retention', 'payloads'], message }];
  const longest = base?.retention?.payloads;
  if (longest && durationMs(period) > durationMs(longest)) {
    return error(`must be at most ${longest}, which the template ${base.name} sets`);
  }
  const shortest = [base, file]
    .map((provisions) => provisions?.retention?.atLeast)
    .find((least) => least && durationMs(period) < durationMs(least));
  return shortest ? error(`must be at least ${shortest}`) : [];
}

/** A tenant that keeps everything has no such work. */
export function wakeRetention(state: TenantState, provided: Provided): void {
  if (periodIn(provided)) state.tables.due.put({ id: RETENTION, at: state.now });
}

export function periodInForce(state: TenantState): string | undefined {
  return state.isLive ? periodIn(configurationOf(state)) : undefined;
}
