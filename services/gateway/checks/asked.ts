import type { Agent } from '#contracts/agents';
import type { RunCheck } from '#contracts/checks';
import { invalid } from '#contracts/problems';
import type { Credential } from '../access/credential.ts';
import type { Brief } from '../runs/brief.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { configurationOf, modelsOf } from '../tenants/configuration.ts';
import { checkErrors, workerOf } from './validity.ts';

/** The part of a brief that holds an opener's checks. Throws if they are not sound. */
export function askedChecks(
  state: TenantState,
  { connectors }: Credential,
  { checks }: { checks?: RunCheck[] },
  agent?: Agent,
): Pick<Brief, 'checks' | 'connectors'> {
  if (!checks) return {};
  const errors = checkErrors(checks, ['checks'], { models: modelsOf(configurationOf(state)) }, workerOf(agent));
  if (errors.length > 0) throw invalid(errors);
  return { checks, connectors };
}
