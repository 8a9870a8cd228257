import { sha256 } from '#contracts/json';
import { type ModuleName, type ModuleView, moduleLimits } from '#contracts/modules';
import { Problem } from '#contracts/problems';
import { type Database, PLATFORM } from '#infra/database/database';

/**
 * The operator's Rego modules. They belong to no tenant, so they are outside any lane. A tenant's covenant names the
 * versions that hold for it, so no version's code is ever removed.
 */
export class Modules {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async list(): Promise<ModuleView[]> {
    const rows = await this.#db.query<ModuleName & { tenant: string | null }>(
      PLATFORM,
      'select name, digest, only_for as tenant from gateway.modules order by name',
    );
    return rows.map(({ name, digest, tenant }) => ({ name, digest, tenant: tenant ?? undefined }));
  }

  /** Undefined if there are none, so that a tenant without any has no trace of them. */
  async holdingFor(tenant: string): Promise<ModuleName[] | undefined> {
    const holding = (await this.list()).filter((module) => (module.tenant ?? tenant) === tenant);
    return holding.length > 0 ? holding.map(({ name, digest }) => ({ name, digest })) : undefined;
  }

  async code(digests: string[]): Promise<string[]> {
    const text = 'select wasm from gateway.module_code where digest = any($1)';
    return (await this.#db.query<{ wasm: string }>(PLATFORM, text, [digests])).map(({ wasm }) => wasm);
  }

  async store(name: string, wasm: string, tenant: string | undefined): Promise<ModuleView> {
    if ((await this.list()).filter((other) => other.name !== name).length >= moduleLimits.modules) {
      throw new Problem('conflict', `There can be at most ${moduleLimits.modules} modules.`);
    }
    const digest = sha256(wasm);
    await this.#db.query(
      PLATFORM,
      `with code as (insert into gateway.module_code values ($2, $4) on conflict do nothing)
       insert into gateway.modules values ($1, $2, $3)
       on conflict (name) do update set digest = excluded.digest, only_for = excluded.only_for`,
      [name, digest, tenant ?? null, wasm],
    );
    return { name, digest, tenant };
  }

  /** Whether there was one. */
  async delete(name: string): Promise<boolean> {
    return (
      (await this.#db.query(PLATFORM, 'delete from gateway.modules where name = $1 returning 1', [name])).length > 0
    );
  }
}
