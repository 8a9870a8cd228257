import { setMaxListeners } from 'node:events';
import type { WebSocket } from 'ws';
import { type RpcNotice, socketLimits } from '#contracts/socket';

/** One socket's sending side. A reader that falls behind is not read from, and one that has stopped is dropped. */
export class Line {
  readonly #socket: WebSocket;
  readonly #closing = new AbortController();
  /** Aborted once nothing more can be sent. */
  readonly closed: AbortSignal = this.#closing.signal;

  constructor(socket: WebSocket) {
    this.#socket = socket;
    // Each call that waits listens to it.
    setMaxListeners(0, this.closed);
    let answered = true;
    const pings = setInterval(() => {
      if (!answered) return socket.terminate();
      answered = false;
      socket.ping();
    }, socketLimits.pingMs);
    socket.on('pong', () => {
      answered = true;
    });
    // The library has already closed the socket, with the code that says why.
    socket.on('error', () => {});
    socket.on('close', () => {
      clearInterval(pings);
      this.#closing.abort();
    });
  }

  /** Resolves when the text has left, or never will. */
  send(text: string): Promise<void> {
    const socket = this.#socket;
    return new Promise((resolve) => {
      socket.send(text, () => {
        if (socket.isPaused && socket.bufferedAmount <= socketLimits.unsentBytes) socket.resume();
        resolve();
      });
      if (socket.bufferedAmount > socketLimits.maxUnsentBytes) socket.terminate();
      else if (socket.bufferedAmount > socketLimits.unsentBytes) socket.pause();
    });
  }

  notify<Notice extends RpcNotice>(method: Notice['method'], params: Notice['params']): Promise<void> {
    return this.send(JSON.stringify({ jsonrpc: '2.0', method, params }));
  }

  /** A reason has room for 123 bytes. */
  close(code: number, reason: string): void {
    this.#socket.close(code, reason.replace(/[^ -~]/g, '?').slice(0, 123));
    this.#socket.resume();
    this.#closing.abort();
  }
}
