// `/ws`: JSON-RPC 2.0 over WebSocket. It loads no schema, so that the SDK can use it in a browser.
import type { ProblemDocument } from './problems.ts';

const KiB = 1024;
const MiB = 1024 * KiB;

export const SOCKET_PATH = '/ws';

export const socketLimits = {
  /** Each call is also held to its operation's own limit. */
  messageBytes: 32 * MiB,
  batchCalls: 100,
  callsInFlight: 256,
  bytesInFlight: 64 * MiB,
  subscriptions: 100,
  /** With this much unsent, the gateway reads no more calls from the socket, and its subscriptions wait. */
  unsentBytes: 1 * MiB,
  /** The calls that it had already read may still answer. With this much unsent, it is dropped. */
  maxUnsentBytes: 128 * MiB,
  /** The answers to one batch, which must be held until the last is ready. */
  batchAnswerBytes: 64 * MiB,
  /** A socket that has not answered one ping by the next is dropped. */
  pingMs: 30_000,
  strangerMs: 10_000,
  strangerBytes: 32 * KiB,
  strangers: 1000,
  sockets: 10_000,
} as const;

export const closeCodes = { binary: 1003, draining: 1012, unauthenticated: 4401 } as const;

export type RpcId = string | number | null;

export interface RpcError {
  /** JSON-RPC's own code where it has one, and otherwise the problem's HTTP status. */
  code: number;
  message: string;
  data: ProblemDocument;
}

export type RpcResponse = { jsonrpc: '2.0'; id: RpcId } & ({ result: unknown } | { error: RpcError });

/** The result of `authenticate`. The time is relative, because the client's clock may be wrong. */
export interface Authenticated {
  subject: string;
  expiresInMs: number;
}

/** What the gateway says unasked. */
export type RpcNotice = { jsonrpc: '2.0' } & (
  | { method: 'event'; params: { subscription: number; cursor?: number; data: unknown } }
  | { method: 'ended'; params: { subscription: number; error?: RpcError } }
  /** Calls in flight are still answered. Make new ones on a new socket. */
  | { method: 'draining'; params: Record<string, never> }
);
