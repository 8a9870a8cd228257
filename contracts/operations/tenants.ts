import { limits } from '../limits.ts';
import { Page, Strict, TenantId } from '../shapes.ts';
import { TenantFile } from '../tenant-file.ts';
import { TenantStatus, ToolView } from '../views.ts';

import { type Operation, paging } from './operation.ts';

const ofTenant = Strict({ tenant: TenantId });

export const tenantOperations = {
  listTenants: {
    summary: 'List the tenants',
    method: 'GET',
    path: '/v1/tenants',
    action: 'tenant.list',
    outsideTenant: true,
    response: Page(ofTenant),
  },
  applyTenant: {
    summary: 'Create or update a tenant, atomically',
    method: 'PUT',
    path: '/v1/tenants/:tenant',
    action: 'tenant.apply',
    outsideTenant: true,
    params: ofTenant,
    body: TenantFile,
    maxBodyBytes: limits.tenantFileBytes,
    response: TenantStatus,
  },
  getTenant: {
    summary: 'Read the tenant file',
    method: 'GET',
    path: '/v1/tenants/:tenant',
    action: 'tenant.read',
    params: ofTenant,
    response: TenantFile,
  },
  getTenantStatus: {
    summary: "Read a tenant's versions and the state of its connectors",
    method: 'GET',
    path: '/v1/tenants/:tenant/status',
    action: 'tenant.read',
    params: ofTenant,
    response: TenantStatus,
  },
  suspendTenant: {
    summary: 'Stop admitting anything for a tenant',
    method: 'POST',
    path: '/v1/tenants/:tenant/suspend',
    action: 'tenant.suspend',
    params: ofTenant,
    response: TenantStatus,
  },
  resumeTenant: {
    summary: 'Lift a suspension',
    method: 'POST',
    path: '/v1/tenants/:tenant/resume',
    action: 'tenant.suspend',
    params: ofTenant,
    response: TenantStatus,
  },
  listTools: {
    summary: "List the tenant's tools",
    method: 'GET',
    path: '/v1/tools',
    action: 'tool.list',
    query: Strict(paging),
    response: Page(ToolView),
  },
} as const satisfies Record<string, Operation>;
