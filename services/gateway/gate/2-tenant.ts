// Control 2: the tenant is active, no admin's stop covers the call, and the run and the tool are its own.
import { Problem } from '#contracts/problems';
import type { TenantState } from '../state/tenant-state.ts';
import { stopped } from '../stops/cover.ts';
import { catalogOf, connectorOf } from '../tenants/catalog.ts';
import type { Refusal } from './denial.ts';
import type { Pass } from './pass.ts';

const suspended: Refusal = { code: 'tenant_suspended', reason: 'The tenant is suspended. Its operator can resume it.' };
/** Its brief may be gone, and with it the capability that later controls read. */
const erased: Refusal = { code: 'run_closed', reason: 'The run is over, and its content was erased.' };

export function requireActive(state: TenantState): void {
  if (state.head.suspended) throw new Problem(suspended.code, suspended.reason, { control: 2 });
}

export function tenant(pass: Pass): Refusal | undefined {
  const { state, proposal } = pass;
  if (state.head.suspended) return suspended;
  // The state holds only this tenant's rows: row-level security hides every other.
  if (!state.runs.find(pass.runId)) return { code: 'not_found', reason: 'The tenant has no such run.' };
  if (state.runs.getAll(pass.run.lineage).some((run) => run.erased)) return erased;
  const stop = stopped(state, pass.run, proposal.tool);
  if (stop) return stop;

  const tool = pass.findTool();
  if (tool === 'unlisted') {
    return {
      code: 'connector_unavailable',
      reason: `The server behind ${proposal.tool} has not listed its tools. An admin can see why.`,
      retryAfterSeconds: 5,
    };
  }
  return tool ? undefined : absenceOf(state, proposal.tool);
}

function absenceOf(state: TenantState, tool: string): Refusal {
  const catalog = catalogOf(state, connectorOf(tool));
  if (!catalog?.held.has(tool)) return { code: 'unknown_tool', reason: `The tenant has no tool named ${tool}.` };
  const change = catalog.awaited.has(tool) ? 'has changed the definition of' : 'has added';
  return {
    code: 'tool_held',
    reason: `The upstream ${change} ${tool}, so it is held until an admin accepts that: sluice held list`,
  };
}
