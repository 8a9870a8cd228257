// One subscription, across the sockets that carry it.
import type { OperationId } from '#contracts/operations';
import type { RpcNotice } from '#contracts/socket';
import { Refused, refusalOf } from './errors.ts';
import type { Socket } from './socket.ts';

/** How long to wait before subscribing again, when a part of Sluice was down or busy. */
const AGAIN_MS = 1000;

export interface Listener {
  /** The last cursor already seen. */
  after?: number;
  onData(data: unknown, cursor?: number): void;
  /** There is no more to tell. */
  onEnd?(): void;
  /** It was refused, and is not tried again. */
  onError?(error: Refused): void;
}

export interface Following {
  start(socket: Socket): void;
  hear(socket: Socket, notice: Exclude<RpcNotice, { method: 'draining' }>): void;
  stop(): void;
}

export function follow(
  id: OperationId,
  input: { params?: object; query?: object },
  listener: Listener,
  onStopped: () => void,
): Following {
  let { after } = listener;
  let current: { socket: Socket; subscription?: number } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function leave(socket: Socket, subscription: number | undefined): void {
    if (subscription !== undefined) socket.request('unsubscribe', { subscription }).catch(() => {});
  }

  function stop(): void {
    if (current) leave(current.socket, current.subscription);
    current = undefined;
    clearTimeout(timer);
    onStopped();
  }

  /** A lost socket, or a dead token, is the connection's to mend, and that starts every subscription again. */
  function fail(socket: Socket, error: unknown): void {
    if (!(error instanceof Refused) || error.status === 401) return;
    if (error.status >= 429) timer = setTimeout(() => start(socket), AGAIN_MS);
    else {
      stop();
      listener.onError?.(error);
    }
  }

  function start(socket: Socket): void {
    clearTimeout(timer);
    const attempt: typeof current = { socket };
    current = attempt;
    socket
      .request<{ subscription: number }>(id, { ...input, query: { ...input.query, after } }, ({ subscription }) => {
        if (current === attempt) attempt.subscription = subscription;
        else leave(socket, subscription);
      })
      .catch((error: unknown) => current === attempt && fail(socket, error));
  }

  const hear: Following['hear'] = (socket, { method, params }) => {
    if (current?.socket !== socket || current.subscription !== params.subscription) return;
    if (method === 'event') {
      after = params.cursor ?? after;
      return listener.onData(params.data, params.cursor);
    }
    current.subscription = undefined;
    if (params.error) return fail(socket, refusalOf(params.error.data));
    stop();
    listener.onEnd?.();
  };

  return { start, hear, stop };
}
