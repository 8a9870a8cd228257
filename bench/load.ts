import { randomUUID } from 'node:crypto';
import { Client } from 'undici';

export interface Load {
  url: string;
  /** Agent tokens. The clients share them out. */
  tokens: string[];
  clients: number;
  body: string;
  /** Any other answer fails the benchmark. */
  status: number;
}

export interface Measurement {
  perSecond: number;
  medianMs: number;
  p99Ms: number;
}

function post(client: Client, token: string, body: Buffer): Promise<number> {
  const headers = [
    'authorization',
    `Bearer ${token}`,
    'content-type',
    'application/json',
    'idempotency-key',
    randomUUID(),
  ];
  // The low-level call, since this process shares its cores with what it measures.
  return new Promise((resolve, reject) => {
    let status = 0;
    client.dispatch(
      { method: 'POST', path: '/v1/effects', headers, body },
      {
        onRequestStart() {},
        onResponseStart(_controller, statusCode) {
          status = statusCode;
        },
        onResponseEnd: () => resolve(status),
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
}

/** Each client has one connection, and sends its next call, with a fresh key, when the last is answered. */
export async function measure({ url, tokens, clients, body, status }: Load, seconds: number): Promise<Measurement> {
  const bytes = Buffer.from(body);
  const latencies: number[] = [];
  const start = performance.now();
  await Promise.all(
    Array.from({ length: clients }, async (_, index) => {
      const client = new Client(url);
      for (let sent = performance.now(); sent < start + seconds * 1000; sent = performance.now()) {
        const answered = await post(client, tokens[index % tokens.length] as string, bytes);
        if (answered !== status) throw new Error(`Expected ${status}, and got ${answered}.`);
        latencies.push(performance.now() - sent);
      }
      await client.close();
    }),
  );
  const perSecond = latencies.length / ((performance.now() - start) / 1000);
  latencies.sort((a, b) => a - b);
  const quantile = (share: number): number => latencies[Math.floor(latencies.length * share)] as number;
  return { perSecond, medianMs: quantile(0.5), p99Ms: quantile(0.99) };
}
