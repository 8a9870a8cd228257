// The optional local embedder. It is native code, so it runs in a process of its own, which may fail alone.
import { type ChildProcess, fork } from 'node:child_process';
import type { Logger } from '#infra/log';
import { packageFile } from '#infra/package-file';
import type { Reply } from './embedding-worker.ts';

const RESTART_MS = 30_000;
const MOST_WAITING = 256;
/** All that the model's process is told of the environment: how to find its library, and how to reach its hub. */
const PASSED_ON = /^(NODE_PATH|NODE_EXTRA_CA_CERTS|NODE_USE_ENV_PROXY|SSL_CERT_FILE|HF_\w+|(HTTPS?|NO)_PROXY)$/i;

export class LocalModel {
  /** Names its vectors' space. */
  readonly name: string;
  readonly #start: () => ChildProcess;
  readonly #log: Logger;
  readonly #waiting = new Map<number, (vector?: number[]) => void>();
  #child: ChildProcess | undefined;
  #notBefore = 0;
  #lastId = 0;

  /** It starts to load at once. */
  constructor(model: string, cache: string | undefined, settings: NodeJS.ProcessEnv, log: Logger) {
    const passed = Object.entries({ ...process.env, ...settings }).filter(([name]) => PASSED_ON.test(name));
    const env = { ...Object.fromEntries(passed), ORT_DISABLE_TELEMETRY: '1' };
    this.name = `local ${model}`;
    this.#log = log;
    this.#start = () =>
      fork(packageFile('dist/embedding-worker.js'), [model, cache ?? ''], {
        env,
        execArgv: [],
        serialization: 'advanced',
        stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
        // Ctrl-C is for the service, which then stops this.
        detached: true,
      });
    this.#running();
  }

  /** Nothing, if the model is down or overloaded. */
  embed(text: string): Promise<number[] | undefined> {
    const child = this.#running();
    if (!child || this.#waiting.size >= MOST_WAITING) return Promise.resolve(undefined);
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      child.send({ id, text });
    });
  }

  stop(): void {
    this.#notBefore = Number.POSITIVE_INFINITY;
    this.#end();
  }

  #running(): ChildProcess | undefined {
    if (this.#child || Date.now() < this.#notBefore) return this.#child;
    const child = this.#start();
    const fail = (reason: string): void => {
      if (this.#child !== child) return;
      this.#log.error({ reason }, 'the local model has failed; memory goes on by keywords, and will try it again');
      this.#notBefore = Date.now() + RESTART_MS;
      this.#end();
    };
    child.on('error', ({ message }) => fail(message));
    child.on('close', (code, signal) => fail(`Its process ended with ${signal ?? code}.`));
    child.on('message', (reply: Reply) => {
      if ('failure' in reply) return fail(reply.failure);
      this.#waiting.get(reply.id)?.(reply.vector);
      this.#waiting.delete(reply.id);
    });
    this.#child = child;
    return child;
  }

  #end(): void {
    this.#child?.kill();
    this.#child = undefined;
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
  }
}
