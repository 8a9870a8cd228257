import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import { TENANT_HEADER } from '#contracts/operations';
import { Problem } from '#contracts/problems';
import { socketLimits } from '#contracts/socket';
import type { Needs } from './serve.ts';
import { Session } from './session.ts';

/** How long a socket has to take its last answers once the gateway has finished its work. */
const CLOSE_MS = 5000;

/** This gateway's open sockets. */
export class Sockets {
  readonly #needs: Needs;
  readonly #server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: socketLimits.messageBytes,
  });
  readonly #sessions = new Map<WebSocket, Session>();
  /** Those that have shown no token yet, oldest first. */
  readonly #strangers = new Set<WebSocket>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** `token` came in the request's header, and has been found good. */
  accept(request: IncomingMessage, raw: Socket, head: Buffer, token: string | undefined): void {
    if (this.#sessions.size >= socketLimits.sockets) {
      throw new Problem('overloaded', 'This gateway has no room for another socket.', { retryAfterSeconds: 5 });
    }
    this.#server.handleUpgrade(request, raw, head, (socket) => {
      const session = new Session(this.#needs, socket);
      this.#sessions.set(socket, session);
      socket.on('close', () => {
        this.#sessions.delete(socket);
        this.#strangers.delete(socket);
      });
      if (!token) return this.#holdStranger(socket, raw, session);
      session.bearer.present({ token, tenant: request.headers[TENANT_HEADER] }).catch(() => session.bearer.confirm());
    });
  }

  drain(): void {
    for (const session of this.#sessions.values()) void session.drain();
  }

  close(): void {
    const dropAll = (): void => {
      for (const socket of this.#sessions.keys()) socket.terminate();
    };
    setTimeout(dropAll, CLOSE_MS).unref();
  }

  /** A stranger cannot make the gateway hold a large message, nor keep others out by waiting: the oldest makes room. */
  #holdStranger(socket: WebSocket, raw: Socket, { bearer }: Session): void {
    const [oldest] = this.#strangers.add(socket);
    if (oldest && this.#strangers.size > socketLimits.strangers) {
      this.#strangers.delete(oldest);
      oldest.terminate();
    }
    let bytes = 0;
    const count = ({ length }: Buffer): void => {
      bytes += length;
      if (bytes > socketLimits.strangerBytes) socket.terminate();
    };
    raw.on('data', count);
    bearer.onKnown = () => {
      raw.off('data', count);
      this.#strangers.delete(socket);
    };
  }
}
