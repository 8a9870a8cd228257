import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packageFile } from '#infra/package-file';
import type { ArgumentCheck } from '#infra/tool-schema';

export type CheckResult = ReturnType<ArgumentCheck>;

/** Runs checks on a thread of their own, one at a time. Tenants take turns, so none waits behind another's backlog. */
export class SlowChecks<Question, Answer> {
  readonly #file: string;
  readonly #lastOf = new Map<string, Promise<unknown>>();
  #last: Promise<unknown> = Promise.resolve();
  #worker: Worker | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  check(tenant: string, question: Question): Promise<Answer | 'timed out'> {
    const takeTurn = (): Promise<Answer | 'timed out'> => {
      const result = this.#last.then(() => this.#ask(question));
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

  async #ask(message: Question): Promise<Answer | 'timed out'> {
    this.#worker ??= new Worker(packageFile(this.#file), { execArgv: [] });
    this.#worker.postMessage(message);
    try {
      return (await once(this.#worker, 'message'))[0];
    } catch {
      this.#worker = undefined;
      return 'timed out';
    }
  }
}
