import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, request as send } from 'node:http';
import type { Socket } from 'node:net';
import { duplexPair } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { RelayedRequest, RelayedResponse } from '#contracts/identity';
import { type Exchange, exchanges } from './context.ts';

export type Listener = RequestListener;

/** Gives a request from the bus to an HTTP listener, over a connection that exists only in memory. */
export async function serveRelayed(
  listener: Listener,
  { origin, address, method, url, headers, body }: RelayedRequest,
  now: number,
): Promise<RelayedResponse> {
  const exchange: Exchange = { address, startedAt: now, happenings: [] };
  const [near, far] = duplexPair();
  createServer((request, response) => {
    exchanges.set(request, exchange);
    listener(request, response);
  }).emit('connection', far);

  const { host, protocol } = new URL(origin);
  const request = send({
    createConnection: () => near as Socket,
    method,
    path: url,
    headers: { ...headers, host, 'x-forwarded-proto': protocol.slice(0, -1) },
  });
  try {
    const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
    const {
      connection: _,
      'content-length': _length,
      'transfer-encoding': _encoding,
      ...rest
    } = response.headersDistinct;
    return {
      status: response.statusCode as number,
      headers: rest as RelayedResponse['headers'],
      body: await text(response),
      happenings: exchange.happenings,
    };
  } finally {
    near.destroy();
    far.destroy();
  }
}
