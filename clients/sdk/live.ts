import type { Change, FeedMessage } from '#contracts/changes';
import type { LiveText } from '#contracts/cognition';
import type { OperationId, ResponseOf } from '#contracts/operations';
import type { Authenticated } from '#contracts/socket';
import { pause } from './deadline.ts';
import { Refused, Unanswered } from './errors.ts';
import type { RunEvent } from './events.ts';
import { requireJson, uniqueText } from './exact-json.ts';
import { type Following, follow, type Listener } from './following.ts';
import type { Input } from './request.ts';
import { backOff, type RetryOptions, retrying } from './retry.ts';
import { routes } from './routes.ts';
import type { SluiceOptions } from './sluice.ts';
import { Socket, type WebSocketClass } from './socket.ts';

/** A new token is asked for halfway to the old one's end, but within these bounds. */
const MIN_RENEW_MS = 250;
const MAX_RENEW_MS = 3_600_000;

/** `closed` is final: by `close`, or because the token was refused, which comes as the error. */
export type LiveStatus = 'connecting' | 'live' | 'reconnecting' | 'closed';

export interface LiveOptions extends Pick<SluiceOptions, 'url' | 'token' | 'tenant'>, RetryOptions {
  /** In place of the global one. Node 20 has none: pass that of the `ws` package. */
  WebSocket?: WebSocketClass;
  onStatus?(status: LiveStatus, error?: Error): void;
}

export interface ChangeListener extends Pick<Listener, 'after' | 'onError'> {
  /** Read everything on show again. It comes first, unless there is an `after`, and again after a very long gap. */
  onReset(cursor: number): void;
  onChanges(changes: Change[], cursor: number): void;
}

export interface RunListener extends Pick<Listener, 'after' | 'onEnd' | 'onError'> {
  onEvent(event: RunEvent): void;
  /** A hosted run's text as its model writes it. Some may be missed. */
  onText?(text: LiveText): void;
}

/** Sluice over one WebSocket, which it opens again when it is lost. Subscriptions carry on from where they were. */
export class Live {
  readonly #options: LiveOptions;
  readonly #closing = new AbortController();
  readonly #followings = new Set<Following>();
  /** The socket that is open or opening. It rejects if that try fails. */
  #ready: Promise<Socket> = Promise.reject(new Unanswered('Not connected.'));
  #socket: Socket | undefined;

  constructor(options: LiveOptions) {
    const WebSocket: WebSocketClass | undefined = options.WebSocket ?? Object(globalThis).WebSocket;
    if (!WebSocket)
      throw new TypeError('This runtime has no WebSocket. Pass the option WebSocket, from the ws package.');
    this.#options = options;
    this.#ready.catch(() => {});
    void this.#stayConnected(WebSocket);
  }

  /** Any operation whose answer is JSON. What is safe to repeat is retried, under one idempotency key. */
  call<Id extends OperationId>(id: Id, input: Omit<Input<Id>, 'signal' | 'lastEventId'> = {}): Promise<ResponseOf<Id>> {
    const { params, query, body, idempotencyKey = routes[id].keyed ? uniqueText() : undefined } = input;
    if (body !== undefined) requireJson(body);
    // A copy, so that every try sends the same call.
    const sent: object = JSON.parse(JSON.stringify({ params, query, body, idempotencyKey }));
    const attempt = { idempotencyKey, signal: this.#closing.signal };
    return retrying(routes[id], attempt, this.#options, async () => (await this.#ready).request(id, sent));
  }

  /** Tells of the runs, effects and approvals that change, until the function that it returns is called. */
  changes({ onReset, onChanges, ...listener }: ChangeListener): () => void {
    const onData = (data: unknown, cursor = 0): void => {
      const message = data as FeedMessage;
      if (message.type === 'reset') onReset(cursor);
      else if (message.changes.length > 0) onChanges(message.changes, cursor);
    };
    return this.#follow('followChanges', {}, { ...listener, onData });
  }

  /** Tells of each of a run's events once, in order, until it seals or the function that it returns is called. */
  followRun(runId: string, { onEvent, onText, ...listener }: RunListener): () => void {
    const onData = (data: unknown, cursor?: number): void =>
      cursor === undefined ? onText?.(data as LiveText) : onEvent(data as RunEvent);
    return this.#follow('followRun', { params: { runId }, query: { text: onText && true } }, { ...listener, onData });
  }

  close(): void {
    this.#closing.abort(new Unanswered('The client was closed.'));
  }

  #follow(id: OperationId, input: { params?: object; query?: object }, listener: Listener): () => void {
    const following = follow(id, input, listener, () => this.#followings.delete(following));
    this.#followings.add(following);
    if (this.#socket) following.start(this.#socket);
    return following.stop;
  }

  async #authenticate(socket: Socket): Promise<Authenticated> {
    const { token, tenant } = this.#options;
    return socket.request('authenticate', { token: typeof token === 'function' ? await token() : token, tenant });
  }

  async #stayConnected(WebSocket: WebSocketClass): Promise<void> {
    const { url, onStatus, backoffMs } = this.#options;
    const { signal } = this.#closing;
    onStatus?.('connecting');
    for (let failures = 0; ; failures++) {
      let error: unknown;
      try {
        const socket = new Socket(url, WebSocket);
        error = await this.#use(socket);
        failures = 0;
      } catch (thrown) {
        error = thrown;
      }
      const isFinal =
        signal.aborted || (error instanceof Refused && error.status < 429) || error instanceof SyntaxError;
      if (isFinal) {
        onStatus?.('closed', signal.aborted ? undefined : (error as Error));
        return this.#closing.abort(error);
      }
      onStatus?.('reconnecting', error as Error);
      await backOff(new Unanswered(''), failures, { retries: Infinity, backoffMs }, signal).catch(() => {});
      if (signal.aborted) return onStatus?.('closed');
    }
  }

  /** Throws if the socket never works. Otherwise it resolves, with why, when a new one is needed. */
  async #use(socket: Socket): Promise<Error> {
    const { signal } = this.#closing;
    const close = (): void => socket.close('the client closed it');
    signal.addEventListener('abort', close);
    void socket.lost.then(() => signal.removeEventListener('abort', close));
    const authenticated = this.#authenticate(socket);
    this.#ready = authenticated.then(() => socket);
    await this.#ready.catch((error: unknown) => {
      close();
      throw error;
    });

    const drained = new Promise<Error>((resolve) => {
      socket.onNotice = (notice) => {
        if (notice.method === 'draining') resolve(new Unanswered('The gateway is stopping.'));
        else for (const following of this.#followings) following.hear(socket, notice);
      };
    });
    this.#socket = socket;
    for (const following of this.#followings) following.start(socket);
    this.#options.onStatus?.('live');
    const renewing = new AbortController();
    if (typeof this.#options.token === 'function')
      this.#renew(socket, await authenticated, renewing.signal).catch(() => {});
    const why = await Promise.race([socket.lost, drained]);
    renewing.abort();
    this.#socket = undefined;
    return why;
  }

  /** A renewal that fails is tried again, sooner each time, until the gateway closes the socket. */
  async #renew(socket: Socket, { expiresInMs }: Authenticated, signal: AbortSignal): Promise<void> {
    for (let leftMs = expiresInMs; ; ) {
      const waitMs = Math.min(Math.max(leftMs / 2, MIN_RENEW_MS), MAX_RENEW_MS);
      await pause(waitMs, signal);
      leftMs = (await this.#authenticate(socket).catch(() => undefined))?.expiresInMs ?? leftMs - waitMs;
    }
  }
}
