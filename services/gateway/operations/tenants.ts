import { restrictionErrors } from '#contracts/covenant-checks';
import { invalid } from '#contracts/problems';
import type { TenantStatus } from '#contracts/views';
import type { Bus } from '#infra/bus/bus';
import type { MasterKey } from '#infra/keys/master-key';
import { TenantKey } from '#infra/keys/tenant-key';
import type { Authority } from '../access/authority.ts';
import type { Caller } from '../access/credential.ts';
import { requireUnrevoked } from '../gate/1-authentication.ts';
import { projectTenantFile } from '../projection.ts';
import type { Lanes } from '../state/lanes.ts';
import type { Reader } from '../state/reader.ts';
import { applyConfiguration, createTenant } from '../tenants/apply.ts';
import { type Catalog, catalogOf, type StoredCatalog } from '../tenants/catalog.ts';
import { configurationOf, connectorNamesOf } from '../tenants/configuration.ts';
import { describeConnector } from '../tenants/describe.ts';
import type { Discovery } from '../tenants/discovery.ts';
import { likelyMisspellings } from '../tenants/misspellings.ts';
import type { Handlers } from './handler.ts';
import { DEFAULT_PAGE_ITEMS } from './paging.ts';

interface Needs {
  bus: Bus;
  lanes: Lanes;
  reader: Reader;
  authority: Authority;
  discovery: Discovery;
  masterKey: MasterKey;
}

export function tenantOperations({ bus, lanes, reader, authority, discovery, masterKey }: Needs) {
  /** Each connector's catalogue, after a try at listing those that have none yet, or all of them if `afresh`. */
  async function catalogsOf(
    tenant: string,
    afresh = false,
  ): Promise<{ name: string; catalog?: Catalog; failure?: string }[]> {
    const names = await lanes.run(tenant, connectorNamesOf);
    return Promise.all(
      names.map(async (name) => {
        const failure = await discovery.list(tenant, name, afresh);
        return { name, failure, catalog: await lanes.run(tenant, (state) => catalogOf(state, name)) };
      }),
    );
  }

  async function statusOf(tenant: string, afresh = false): Promise<TenantStatus> {
    const catalogs = await catalogsOf(tenant, afresh);
    const connectors = catalogs.map(({ name, catalog, failure }) => ({
      name,
      ready: catalog?.ready ?? false,
      tools: catalog?.tools.size ?? 0,
      warnings: [...(failure ? [failure] : []), ...(catalog?.warnings ?? [])],
    }));
    const [{ version, covenantVersion, suspended }, { file }] = await lanes.run(
      tenant,
      (state) => [state.head, configurationOf(state)] as const,
    );
    const warnings = likelyMisspellings(
      file.covenant ?? {},
      new Map(catalogs.map(({ name, catalog }) => [name, catalog])),
    );
    return { tenant, version, covenantVersion, suspended, warnings, connectors };
  }

  async function setSuspended({ tenant, subject: actor }: Caller, suspended: boolean): Promise<TenantStatus> {
    await lanes.run(
      tenant,
      (state) => {
        if (state.head.suspended === suspended) return;
        state.updateHead({ suspended });
        state.record({ type: suspended ? 'tenant.suspended' : 'tenant.resumed', actor });
      },
      { urgent: true },
    );
    return statusOf(tenant);
  }

  return {
    listTenants: async () => ({ items: await reader.tenants(), nextCursor: null }),
    getTenant: (caller) => caller.step((state) => projectTenantFile(caller, configurationOf(state).file)),
    getTenantStatus: ({ tenant }) => statusOf(tenant),
    suspendTenant: (caller) => setSuspended(caller, true),
    resumeTenant: (caller) => setSuspended(caller, false),

    async applyTenant(applier, { params: { tenant }, body: file }) {
      const exists = await lanes.run(tenant, (state) => {
        requireUnrevoked(state, applier);
        return state.exists;
      });
      if (!exists) await authority.require(applier, 'tenant.create');

      const reach = applier.roles.includes('operator') ? 'anywhere' : 'public';
      const errors = restrictionErrors(file.covenant ?? {}, ['covenant']);
      if (file.tenant !== tenant) errors.push({ path: ['tenant'], message: `must be ${tenant}, as in the URL` });
      const catalogs = new Map<string, StoredCatalog>();
      for (const [name, connector] of Object.entries(file.connectors ?? {})) {
        const described = await describeConnector(bus, { name, connector, reach });
        catalogs.set(name, described.catalog);
        errors.push(...described.errors);
      }
      if (errors.length > 0) throw invalid(errors.slice(0, 20));

      const key = await TenantKey.create(masterKey, tenant);
      await lanes.run(tenant, (state) => {
        requireUnrevoked(state, applier);
        if (!state.exists) createTenant(state, key);
        applyConfiguration(state, applier.subject, { file, reach }, catalogs);
      });
      return statusOf(tenant, true);
    },

    async listTools({ tenant }, { query: { limit = DEFAULT_PAGE_ITEMS, cursor } }) {
      const tools = (await catalogsOf(tenant)).flatMap(({ catalog }) => [...(catalog?.tools.values() ?? [])]);
      const start = Number(cursor ?? 0);
      const items = tools.slice(start, start + limit).map(({ name, description, input, idempotent, route }) => ({
        name,
        description,
        input,
        access: route.access,
        idempotent,
      }));
      return { items, nextCursor: start + limit < tools.length ? `${start + limit}` : null };
    },
  } satisfies Partial<Handlers>;
}
