import type { Covenant } from '#contracts/covenant';
import { restrictionErrors } from '#contracts/covenant-checks';
import { limits } from '#contracts/limits';
import { invalid, Problem } from '#contracts/problems';
import type { TenantState } from '../state/tenant-state.ts';
import { storeFile } from './apply.ts';
import { configurationOf } from './configuration.ts';

export const REPORTED_ERRORS = 20;

/**
 * Changes the covenant and nothing else. The connectors keep the reach that they were applied with, which is safe
 * because none of them can change here. The template, the modules and the required evals stay as they are too.
 */
export function amendCovenant(state: TenantState, actor: string, covenant: Covenant): void {
  const errors = restrictionErrors(covenant, ['covenant']);
  if (errors.length > 0) throw invalid(errors.slice(0, REPORTED_ERRORS));
  const configuration = configurationOf(state);
  if (JSON.stringify(covenant) === JSON.stringify(configuration.file.covenant ?? {})) return;

  const amended = { ...configuration, file: { ...configuration.file, covenant } };
  if (Buffer.byteLength(JSON.stringify(amended.file)) > limits.tenantFileBytes) {
    throw new Problem('too_large', `With this covenant, the tenant file is over ${limits.tenantFileBytes} bytes.`);
  }
  storeFile(state, actor, amended, JSON.stringify(amended));
}
