import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { JsonObject } from '#contracts/json';
import { packageFile } from '#infra/package-file';
import type { ArgumentCheck } from '#infra/tool-schema';

export type CheckResult = ReturnType<ArgumentCheck>;

/** Runs checks on a thread of their own, one at a time. Tenants take turns, so none waits behind another's backlog. */
export class SlowChecks {
  readonly #lastOf = new Map<string, Promise<unknown>>();
  #last: Promise<unknown> = Promise.resolve();
  #worker: Worker | undefined;

  check(tenant: string, schema: JsonObject, argsText: string): Promise<CheckResult> {
    const takeTurn = (): Promise<CheckResult> => {
      const result = this.#last.then(() => this.#ask({ schema, argsText }));
      this.#last = result;
      return result;
    };
    const result = (this.#lastOf.get(tenant) ?? Promise.resolve()).then(takeTurn);
    this.#lastOf.set(tenant, result);
    return result;
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  async #ask(message: object): Promise<CheckResult> {
    this.#worker ??= new Worker(packageFile('dist/schema-worker.js'), { execArgv: [] });
    this.#worker.postMessage(message);
    try {
      return (await once(this.#worker, 'message'))[0];
    } catch {
      this.#worker = undefined;
      return 'timed out';
    }
  }
}
