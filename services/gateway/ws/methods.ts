// What each method of a socket does. All but three are operations, by their ids.
import Type from 'typebox';
import { limits } from '#contracts/limits';
import { type Operation, type OperationId, operations } from '#contracts/operations';
import { notFound, Problem } from '#contracts/problems';
import { AnyObject, Count, Strict } from '#contracts/shapes';
import { socketLimits } from '#contracts/socket';
import { parse } from '#contracts/validate';
import { problemOf } from '../http/errors.ts';
import type { RawInput } from '../operations/invoke.ts';
import type { Bearer } from './bearer.ts';
import type { Line } from './line.ts';
import { type Call, errorOf } from './messages.ts';
import type { Needs } from './serve.ts';
import { Subscription } from './subscription.ts';

/** What a call may hold besides its operation's body. */
const ENVELOPE_BYTES = 16 * 1024;

/** The parts of a REST request. */
const Input = Strict({
  params: Type.Optional(AnyObject),
  query: Type.Optional(AnyObject),
  body: Type.Optional(Type.Unknown()),
  idempotencyKey: Type.Optional(Type.String()),
  tenant: Type.Optional(Type.String()),
  traceparent: Type.Optional(Type.String()),
});
const Named = Strict({ subscription: Count });

/** `answered` resolves once the call's answer has been sent. */
type Method = (call: Call, answered: Promise<void>) => Promise<unknown>;

export class Methods {
  readonly #needs: Needs;
  readonly #line: Line;
  readonly #bearer: Bearer;
  readonly #subscriptions = new Map<number, Subscription>();
  #lastSubscription = 0;

  constructor(needs: Needs, line: Line, bearer: Bearer) {
    this.#needs = needs;
    this.#line = line;
    this.#bearer = bearer;
    line.closed.addEventListener('abort', () => {
      for (const subscription of this.#subscriptions.values()) subscription.stop();
    });
  }

  /** The method of that name, or why there is none. */
  find(name: string): Method | Problem {
    if (name === 'authenticate') return ({ params }) => this.#authenticate(params);
    if (name === 'unsubscribe') return async ({ params }) => this.#unsubscribe(parse(Named, params).subscription);
    if (name === 'ping') return async () => ({});
    if (!Object.hasOwn(operations, name)) return notFound(`method ${name}`);

    const id = name as OperationId;
    const { stream, upload, download, method, path }: Operation = operations[id];
    if (stream === 'text/event-stream') return (call, answered) => this.#subscribe(id, call, answered);
    if (stream || upload || download) return new Problem('not_found', `${id} moves a file. Use ${method} ${path}.`);
    return (call) => this.#invoke(id, this.#inputOf(id, call), this.#line.closed);
  }

  #inputOf(id: OperationId, { params: given = {}, bytes }: Call): RawInput {
    const { maxBodyBytes = limits.bodyBytes }: Operation = operations[id];
    if (bytes > maxBodyBytes + ENVELOPE_BYTES) {
      throw new Problem('too_large', `The body is over this operation's limit of ${maxBodyBytes} bytes.`);
    }
    const { params = {}, query = {}, body, idempotencyKey, tenant, traceparent } = parse(Input, given);
    return { params, query, body, idempotencyKey, tenant, traceparent };
  }

  async #invoke(id: OperationId, input: RawInput, signal: AbortSignal): Promise<unknown> {
    const credential = await this.#bearer.credential();
    const tenant = input.tenant ?? this.#bearer.tenant;
    return this.#needs.invoke(id, credential, { ...input, tenant, watcher: { signal } });
  }

  async #authenticate(params: unknown): Promise<unknown> {
    // Those that were asked for behind it open under the new token anyway.
    const earlier = [...this.#subscriptions.keys()];
    const authenticated = await this.#bearer.present(params);
    for (const number of earlier) this.#subscriptions.get(number)?.reopen();
    return authenticated;
  }

  async #subscribe(id: OperationId, call: Call, answered: Promise<void>): Promise<unknown> {
    if (this.#subscriptions.size >= socketLimits.subscriptions) {
      throw new Problem('overloaded', `A socket has at most ${socketLimits.subscriptions} subscriptions.`);
    }
    const input = this.#inputOf(id, call);
    const number = ++this.#lastSubscription;
    const subscription = new Subscription(number, this.#line, async (signal, after) => {
      const query = after === undefined ? input.query : { ...input.query, after };
      const stream = await this.#invoke(id, { ...input, query }, signal);
      // A later token may name another tenant for the operator, and a cursor means nothing there.
      input.tenant ??= this.#bearer.tenant;
      return stream as AsyncIterable<string>;
    });
    this.#subscriptions.set(number, subscription);
    await subscription.opened().catch((error: unknown) => {
      this.#unsubscribe(number);
      throw error;
    });
    void answered.then(() => this.#relay(number, subscription));
    return { subscription: number };
  }

  async #relay(number: number, subscription: Subscription): Promise<void> {
    const { log, stopping } = this.#needs;
    const error = await subscription
      .relay(() => this.#bearer.credential())
      .catch((thrown: unknown) => errorOf(problemOf(thrown, log, 'a subscription')));
    if (!this.#subscriptions.delete(number) || stopping.aborted) return;
    // A stream does not say why it ended, and a dead token must not pass for the end of a run.
    if (await this.#bearer.confirm())
      await this.#line.notify('ended', { subscription: number, error: error ?? undefined });
  }

  #unsubscribe(number: number): object {
    this.#subscriptions.get(number)?.stop();
    this.#subscriptions.delete(number);
    return {};
  }
}
