// Costly decisions are evaluated one at a time on a thread of their own, where they delay no quick one and can be
// stopped.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { limits } from '#contracts/limits';
import { Problem } from '#contracts/problems';
import { resultOf } from './engine.ts';

/** Short of the caller's own timeout, so that it hears why. */
const DEADLINE_MS = limits.policyTimeoutMs * 0.9;
const IDLE_MS = 10_000;
/** 512 MiB, all at once: growing page by page takes seconds, and a page costs nothing until it is touched. */
const MEMORY = { initial: 8192, maximum: 8192 };

const SDK = createRequire(import.meta.url).resolve('@open-policy-agent/opa-wasm');
const PROGRAM = `
  const { parentPort, workerData: { sdk, wasm, memory } } = require('node:worker_threads');
  const policy = require(sdk).loadPolicySync(wasm, memory);
  policy.setData({});
  parentPort.on('message', ({ entrypoint, input }) => parentPort.postMessage(policy.evaluate(input, entrypoint)));
`;

export class SlowLane {
  readonly #wasm: Uint8Array;
  readonly #deadlineMs: number;
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(wasm: Uint8Array, deadlineMs: number = DEADLINE_MS) {
    this.#wasm = wasm;
    this.#deadlineMs = deadlineMs;
  }

  /** The deadline includes the wait for a turn, which is what bounds the queue. */
  async evaluate<Result>(entrypoint: string, input: object): Promise<Result> {
    const deadline = AbortSignal.timeout(this.#deadlineMs);
    const turn = this.#last.then(() => this.#run(entrypoint, input, deadline));
    this.#last = turn.catch(() => {});
    try {
      return resultOf(await turn);
    } catch (cause) {
      if (!deadline.aborted) throw new Error(`The policy failed in ${entrypoint}: ${cause}`, { cause });
      throw new Problem(
        'policy_unavailable',
        'Checking this call took too long. Send smaller arguments, or use fewer conditions and patterns.',
      );
    }
  }

  /** Ends the thread and frees its memory. The next evaluation starts another. */
  async rest(): Promise<void> {
    clearTimeout(this.#idle);
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }

  async #run(entrypoint: string, input: object, signal: AbortSignal): Promise<{ result: unknown }[]> {
    signal.throwIfAborted();
    clearTimeout(this.#idle);
    this.#worker ??= this.#start();
    try {
      this.#worker.postMessage({ entrypoint, input });
      const [results] = await once(this.#worker, 'message', { signal });
      this.#idle = setTimeout(() => this.rest(), IDLE_MS).unref();
      return results;
    } catch (error) {
      await this.rest();
      throw error;
    }
  }

  #start(): Worker {
    const workerData = { sdk: SDK, wasm: this.#wasm, memory: MEMORY };
    // A failure reaches whoever is waiting for the answer. One that comes after the deadline has nobody to tell.
    return new Worker(PROGRAM, { eval: true, execArgv: [], workerData }).on('error', () => {});
  }
}
