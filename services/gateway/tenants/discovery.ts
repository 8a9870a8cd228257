import { LRUCache } from 'lru-cache';
import type { Offer } from '#contracts/dispatch';
import { upstreamLimits } from '#contracts/upstreams';
import type { Bus } from '#infra/bus/bus';
import { inSystemRun, resultOf, type SystemNeeds } from '../runs/system.ts';
import { type Catalog, catalogOf } from './catalog.ts';
import { configurationOf, connectorNamesOf, connectorsOf } from './configuration.ts';
import { describeConnector } from './describe.ts';
import { storeListing } from './pins.ts';

/** How long a failure is remembered, so that calls to a broken server do not each try it again. */
const RETRY_AFTER_MS = 5000;
const CONNECTORS = 100_000;

type Needs = SystemNeeds & { bus: Bus };

/** What this gateway knows of its last listing of one connector. Forgetting it costs one more listing. */
interface Look {
  at: number;
  digest?: string;
  /** How many listings in a row have found the same. */
  unchanged: number;
  failure?: string;
  /** It failed by keeping everyone waiting. */
  hung?: boolean;
  running: number;
}

/** Lists the tools of connectors that keep them upstream. That is an effect too, and crosses the gate in a system run. */
export class Discovery {
  readonly #needs: Needs;
  readonly #attempts = new LRUCache<string, Promise<string | undefined>>({ max: 10_000, ttl: RETRY_AFTER_MS });
  readonly #looks = new LRUCache<string, Look>({
    max: CONNECTORS,
    memoMethod: () => ({ at: Date.now(), unchanged: 0, running: 0 }),
  });
  /** How many listings nobody asked for in the current window. A server that never stops changing cannot flood the ledger. */
  readonly #unasked = new LRUCache<string, { count: number }>({
    max: 10_000,
    ttl: upstreamLimits.relistingWindowMs,
    memoMethod: () => ({ count: 0 }),
  });

  constructor(needs: Needs) {
    this.#needs = needs;
    needs.dispatcher.onOffer = (tenant, offer) => this.#hear(tenant, offer);
  }

  /** Each connector's catalogue, after a try at listing those that have none yet, or all of them if `afresh`. */
  async catalogsOf(tenant: string, afresh = false): Promise<{ name: string; catalog?: Catalog; failure?: string }[]> {
    const { lanes } = this.#needs;
    const names = await lanes.run(tenant, connectorNamesOf);
    return Promise.all(
      names.map(async (name) => {
        const failure = await this.list(tenant, name, afresh);
        return { name, failure, catalog: await lanes.run(tenant, (state) => catalogOf(state, name)) };
      }),
    );
  }

  /** Resolves to why the last listing failed, if it did. Callers share an attempt, unless they ask `afresh`. */
  async list(tenant: string, name: string, afresh = false): Promise<string | undefined> {
    const { catalog, digest, secretsVersion } = await this.#needs.lanes.run(tenant, (state) => ({
      catalog: catalogOf(state, name),
      digest: state.tables.connectors.find(name)?.digest as string,
      secretsVersion: state.head.secretsVersion,
    }));
    if (!catalog?.lister) return undefined;
    const look = this.#looks.memo(`${tenant}/${name}`);
    if (catalog.ready && !afresh) {
      this.keepFresh(tenant, name, catalog);
      return look.failure;
    }
    const key = `${tenant}/${name}/${digest}/${secretsVersion}`;
    const { timeoutMs } = catalog.lister.route;
    const attempt =
      (afresh ? undefined : this.#attempts.get(key)) ?? this.#attempt(tenant, name, digest, key, timeoutMs);
    // A server that hangs must not hold up every listing of the tenant's other tools.
    return look.hung && !afresh ? look.failure : attempt;
  }

  /** Why this gateway's last listing of a connector failed, if it did. */
  lastFailure(tenant: string, name: string): string | undefined {
    return this.#looks.get(`${tenant}/${name}`)?.failure;
  }

  /** Lists a connector again, in the background, if its catalogue is old. No call to a held tool would show its return. */
  keepFresh(tenant: string, name: string, { lister, awaited }: Catalog): void {
    if (!lister) return;
    const { relistAfterMs, relistAwaitedAfterMs } = upstreamLimits;
    const { at, unchanged } = this.#looks.memo(`${tenant}/${name}`);
    const pauseMs = awaited.size > 0 ? Math.min(relistAwaitedAfterMs * 2 ** unchanged, relistAfterMs) : relistAfterMs;
    if (Date.now() - at >= pauseMs) void this.#listUnasked(tenant, name);
  }

  #hear(tenant: string, { connector, digest, listed }: Offer): void {
    const look = this.#looks.memo(`${tenant}/${connector}`);
    if (listed) look.digest = digest;
    else if (digest === look.digest) look.at = Date.now();
    else void this.#listUnasked(tenant, connector);
  }

  async #listUnasked(tenant: string, name: string): Promise<void> {
    const key = `${tenant}/${name}`;
    const look = this.#looks.memo(key);
    if (look.running > 0 || this.#unasked.memo(key).count++ >= upstreamLimits.relistingsPerWindow) return;
    look.running++;
    // Whatever kept it from starting will be met by the next caller too.
    await this.list(tenant, name, true).catch(() => {});
    look.running--;
  }

  async #attempt(
    tenant: string,
    name: string,
    digest: string,
    key: string,
    timeoutMs: number,
  ): Promise<string | undefined> {
    const look = this.#looks.memo(`${tenant}/${name}`);
    const startedAt = Date.now();
    look.running++;
    const attempt = this.#listOnce(tenant, name, digest).then(
      () => undefined,
      (error: Error) => `Its tools could not be listed: ${error.message}`,
    );
    this.#attempts.set(key, attempt, { ttl: 2 * timeoutMs });
    const failure = await attempt;
    this.#attempts.set(key, failure ? attempt : undefined);
    look.running--;
    look.at = Date.now();
    look.failure = failure;
    look.hung = failure !== undefined && look.at - startedAt >= timeoutMs;
    if (failure) look.digest = undefined;
    return failure;
  }

  async #listOnce(tenant: string, name: string, digest: string): Promise<void> {
    const { lanes, bus } = this.#needs;
    const { before, request } = await lanes.run(tenant, (state) => ({
      before: catalogOf(state, name),
      request: connectorsOf(configurationOf(state)).find((connector) => connector.name === name),
    }));
    if (!before?.lister || !request) return;
    const { lister } = before;
    const job = { tenant, tools: [lister.name], withinMs: lister.route.timeoutMs };
    const listing = await inSystemRun(this.#needs, job, async (call) => resultOf(await call(lister.name, {})));
    const { catalog } = await describeConnector(bus, { ...request, tenant, listing });
    const listed = { ...catalog, needs: before.stored.needs, ready: true };
    const changed = await lanes.run(
      tenant,
      (state) => state.tables.connectors.find(name)?.digest === digest && storeListing(state, name, digest, listed),
    );
    const look = this.#looks.memo(`${tenant}/${name}`);
    look.unchanged = changed ? 0 : look.unchanged + 1;
  }
}
