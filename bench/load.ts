import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import { cpuMsOf } from './usage.ts';

/** For the last load's server to finish what it does afterwards. */
const SETTLE_MS = 600;

export interface Request {
  path: string;
  body: Buffer;
  /** Any other answer fails the benchmark. */
  status: number;
  /** So does one that lacks this text. */
  includes?: string;
  headers?: string[];
  /** Set if an answer means that the upstream was called once. */
  isEffect?: boolean;
}

/** Opens one client's connection. */
export type Connect = (
  url: string,
  tokens: string[],
) => Promise<{ send(token: string, request: Request): Promise<void>; close(): unknown }>;

export interface Load {
  url: string;
  /** The server's processes, whose CPU time is reported. */
  pids: number[];
  /** Each client keeps to its share of the tokens, and goes round that and round the requests. */
  tokens: string[];
  requests: Request[];
  clients: number;
  /** By default, over HTTP. */
  connect?: Connect;
}

export interface Measurement {
  perSecond: number;
  medianMs: number;
  p99Ms: number;
  cpuMicros: number;
}

export interface Pace {
  seconds: number;
  rounds: number;
}

/** By server, how many answers have said that an effect happened. */
export const effectsAnswered = new Map<string, number>();

/** The low-level call, since this process shares its cores with what it measures. */
function send(
  client: Client,
  token: string,
  { path, body, status, includes, headers: more = [] }: Request,
): Promise<void> {
  const headers = [
    'authorization',
    `Bearer ${token}`,
    'content-type',
    'application/json',
    'idempotency-key',
    randomUUID(),
    ...more,
  ];
  return new Promise((resolve, reject) => {
    let answered = 0;
    let text = '';
    client.dispatch(
      { method: 'POST', path, headers, body },
      {
        onRequestStart() {},
        onResponseStart(_controller, statusCode) {
          answered = statusCode;
        },
        onResponseData(_controller, chunk) {
          if (includes || answered !== status) text += chunk;
        },
        onResponseEnd() {
          if (answered === status && text.includes(includes ?? '')) resolve();
          else reject(new Error(`Expected ${status} from ${path}, and got ${answered}: ${text.slice(0, 500)}`));
        },
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
}

const overHttp: Connect = async (url) => {
  const client = new Client(url);
  return { send: (token, request) => send(client, token, request), close: () => client.close() };
};

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] as number;
}

/** Each client has one connection, and sends its next call, with a fresh key, when the last is answered. */
export async function measure(load: Load, seconds: number): Promise<Measurement> {
  const { url, pids, tokens, requests, clients, connect = overHttp } = load;
  const latencies: number[] = [];
  const cpuMsBefore = cpuMsOf(pids);
  const start = performance.now();
  let next = 0;
  await Promise.all(
    Array.from({ length: clients }, async (_, index) => {
      const own = tokens.filter((_token, at) => at % clients === index % tokens.length);
      const client = await connect(url, own);
      for (let turn = 0, sent = performance.now(); sent < start + seconds * 1000; turn++, sent = performance.now()) {
        const request = requests[next++ % requests.length] as Request;
        await client.send(own[turn % own.length] as string, request);
        if (request.isEffect) effectsAnswered.set(url, (effectsAnswered.get(url) ?? 0) + 1);
        latencies.push(performance.now() - sent);
      }
      await client.close();
    }),
  );
  return {
    perSecond: latencies.length / ((performance.now() - start) / 1000),
    medianMs: quantile(latencies, 0.5),
    p99Ms: quantile(latencies, 0.99),
    cpuMicros: (1000 * (cpuMsOf(pids) - cpuMsBefore)) / latencies.length,
  };
}

/** The medians of each load's rounds. Loads take turns, to and fro, so that a noisy spell does not fall on one alone. */
export async function alternate<Name extends string>(
  loads: Record<Name, Load>,
  { seconds, rounds }: Pace,
): Promise<Record<Name, Measurement>> {
  const entries = Object.entries<Load>(loads).map(([name, load]) => ({ name, load, taken: [] as Measurement[] }));
  // Round 0 warms up, for twice as long.
  for (let round = 0; round <= rounds; round++) {
    for (const { load, taken } of round % 2 === 0 ? entries : entries.toReversed()) {
      await sleep(SETTLE_MS);
      const measurement = await measure(load, round > 0 ? seconds : 2 * seconds);
      if (round > 0) taken.push(measurement);
    }
  }
  const medians = entries.map(({ name, taken }): [string, Measurement] => {
    const of = (figure: keyof Measurement): number =>
      quantile(
        taken.map((each) => each[figure]),
        0.5,
      );
    return [
      name,
      { perSecond: of('perSecond'), medianMs: of('medianMs'), p99Ms: of('p99Ms'), cpuMicros: of('cpuMicros') },
    ];
  });
  return Object.fromEntries(medians) as Record<Name, Measurement>;
}
