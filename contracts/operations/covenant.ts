import Type, { type Static } from 'typebox';
import { Covenant } from '../covenant.ts';
import { Explanation, Scenario, Simulation, trialLimits } from '../covenant-tools.ts';
import { limits } from '../limits.ts';
import { ModuleView, Wasm } from '../modules.ts';
import { Name, Page, Strict, TenantId } from '../shapes.ts';
import { TenantFile } from '../tenant-file.ts';
import { TemplateStatus } from '../views.ts';
import { Moment } from './evidence.ts';
import type { Operation } from './operation.ts';

/** A whole file, or a covenant to go in place of the tenant's. */
const Candidate = Strict({ file: Type.Optional(TenantFile), covenant: Type.Optional(Covenant) });
export type Candidate = Static<typeof Candidate>;

const ofModule = Strict({ name: Name });
/** The tenants that it concerns, each with why it has not taken the change, if it has not. */
const Spread = Strict({ tenants: TemplateStatus.properties.tenants });

export const covenantOperations = {
  explainCalls: {
    summary: "Give each control's verdict on some calls, under the tenant's file or a candidate, and run nothing",
    method: 'POST',
    path: '/v1/policy/explanations',
    action: 'policy.explain',
    body: Strict({
      ...Candidate.properties,
      /** Each scenario starts with nothing counted against any limit. */
      freshLimits: Type.Optional(Type.Boolean()),
      scenarios: Type.Array(Scenario, { minItems: 1, maxItems: trialLimits.scenarios }),
    }),
    maxBodyBytes: 2 * limits.tenantFileBytes,
    response: Strict({ scenarios: Type.Array(Strict({ calls: Type.Array(Explanation) })) }),
  },
  simulateCovenant: {
    summary: "Replay the ledger's calls under a candidate file or covenant, and list what would change",
    method: 'POST',
    path: '/v1/policy/simulations',
    action: 'policy.explain',
    body: Strict({ ...Candidate.properties, from: Type.Optional(Moment), to: Type.Optional(Moment) }),
    maxBodyBytes: limits.tenantFileBytes,
    response: Simulation,
  },
  listModules: {
    summary: "List the operator's Rego modules",
    method: 'GET',
    path: '/v1/policy/modules',
    action: 'policy.module',
    outsideTenant: true,
    response: Page(ModuleView),
  },
  putModule: {
    summary: 'Add or replace a Rego module, for one tenant or for all',
    method: 'PUT',
    path: '/v1/policy/modules/:name',
    action: 'policy.module',
    outsideTenant: true,
    params: ofModule,
    body: Strict({ wasm: Wasm, tenant: Type.Optional(TenantId) }),
    maxBodyBytes: 3 * limits.tenantFileBytes,
    response: Strict({ ...ModuleView.properties, ...Spread.properties }),
  },
  deleteModule: {
    summary: 'Remove a Rego module',
    method: 'DELETE',
    path: '/v1/policy/modules/:name',
    action: 'policy.module',
    outsideTenant: true,
    params: ofModule,
    response: Spread,
  },
} as const satisfies Record<string, Operation>;
