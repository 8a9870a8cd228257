import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** A call says what the upstream should do with it, so that a seed decides that too. */
export type Payment = {
  name: string;
  amount: number;
  delayMs: number;
  /** `crash` makes the payment and then answers 500. */
  answer: 'ok' | 'refuse' | 'crash' | 'hang';
};

export interface Received extends Payment {
  effectId: string;
}

export interface Upstream {
  url: string;
  /** Every call that arrived. This is what the drill is judged by. */
  log: Received[];
  close(): void;
}

export async function startUpstream(): Promise<Upstream> {
  const log: Received[] = [];
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const payment = (await json(request).catch(() => undefined)) as Payment | undefined;
    if (!payment) return;
    log.push({ effectId: `${request.headers['idempotency-key']}`, ...payment });
    if (payment.delayMs > 0) await sleep(payment.delayMs);
    if (payment.answer !== 'hang') response.writeHead({ ok: 200, refuse: 409, crash: 500 }[payment.answer]).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    log,
    close: () => server.close().closeAllConnections(),
  };
}
