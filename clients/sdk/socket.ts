// One WebSocket to `/ws`, from its opening to its close.
import { type RpcNotice, type RpcResponse, SOCKET_PATH } from '#contracts/socket';
import { refusalOf, Unanswered } from './errors.ts';
import { parseAnswer } from './exact-json.ts';

/** After this much silence the gateway is asked for a word, and after as much again the socket is given up. */
const QUIET_MS = 15_000;

/** What a browser's WebSocket and that of the `ws` package have in common. */
export interface WebSocketLike {
  send(text: string): void;
  close(): void;
  addEventListener(type: 'open' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: { code: number; reason: string }) => void): void;
}
export type WebSocketClass = new (url: string) => WebSocketLike;

interface Pending {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export class Socket {
  onNotice?: (notice: RpcNotice) => void;
  /** Resolves, with why, once it can no longer be used. */
  readonly lost: Promise<Unanswered>;
  readonly #socket: WebSocketLike;
  readonly #opened: Promise<unknown>;
  readonly #pending = new Map<number, Pending>();
  #lose: (why: Unanswered) => void = () => {};
  #why: Unanswered | undefined;
  #lastId = 0;
  #quietSpells = 0;

  constructor(url: string, WebSocket: WebSocketClass) {
    const socket = new WebSocket(url.replace(/^http/i, 'ws').replace(/\/$/, '') + SOCKET_PATH);
    this.#socket = socket;
    this.lost = new Promise((resolve) => {
      this.#lose = resolve;
    });
    this.#opened = new Promise<void>((resolve) => socket.addEventListener('open', () => resolve()));
    socket.addEventListener('message', ({ data }) => this.#hear(`${data}`));
    // A close follows, and says as much as is known.
    socket.addEventListener('error', () => {});
    socket.addEventListener('close', ({ code, reason }) => this.close(reason || `it closed with code ${code}`));

    const timer = setInterval(() => {
      if (++this.#quietSpells > 2) this.close('it went silent');
      else if (this.#quietSpells === 2) this.request('ping', {}).catch(() => {});
    }, QUIET_MS);
    void this.lost.then(() => clearInterval(timer));
  }

  /** `onResult` is called before any later message is heard, which a promise would not be. */
  request<Result>(method: string, params: object, onResult?: (result: Result) => void): Promise<Result> {
    if (this.#why) return Promise.reject(this.#why);
    const id = ++this.#lastId;
    const text = JSON.stringify({ jsonrpc: '2.0', id, method, params });
    return new Promise((settle, reject) => {
      const resolve = (result: unknown): void => {
        onResult?.(result as Result);
        settle(result as Result);
      };
      this.#pending.set(id, { resolve, reject });
      void this.#opened.then(() => this.#why || this.#socket.send(text));
    });
  }

  close(reason: string): void {
    if (this.#why) return;
    this.#why = new Unanswered(`The socket to Sluice was lost: ${reason}`);
    for (const { reject } of this.#pending.values()) reject(this.#why);
    this.#pending.clear();
    this.#socket.close();
    this.#lose(this.#why);
  }

  #hear(text: string): void {
    if (this.#why) return;
    this.#quietSpells = 0;
    const message = parseAnswer(text) as RpcResponse | RpcNotice;
    if ('method' in message) this.onNotice?.(message);
    else this.#settle(message);
  }

  #settle(message: RpcResponse): void {
    const pending = this.#pending.get(message.id as number);
    this.#pending.delete(message.id as number);
    if ('error' in message) pending?.reject(refusalOf(message.error.data));
    else pending?.resolve(message.result);
  }
}
