// A process of its own that proposes effects at a steady rate, whatever the answers, until its parent disconnects.
import { randomUUID } from 'node:crypto';
import { setPriority } from 'node:os';
import { Pool } from 'undici';

export interface Flood {
  urls: string[];
  tokens: string[];
  perSecond: number;
  body: string;
}

const { urls, tokens, perSecond, body }: Flood = JSON.parse(process.argv[2] as string);
// It stands for a client on another machine, so it gives way to what is being measured.
setPriority(19);
const pools = urls.map((url) => new Pool(url, { connections: 4096 }));
const startedAt = performance.now();
const counts = { sent: 0, answered: 0 };

setInterval(() => {
  for (const due = ((performance.now() - startedAt) * perSecond) / 1000; counts.sent < due; counts.sent++) {
    const token = tokens[counts.sent % tokens.length];
    const headers = [
      'authorization',
      `Bearer ${token}`,
      'content-type',
      'application/json',
      'idempotency-key',
      randomUUID(),
    ];
    const onResponseEnd = (): void => void counts.answered++;
    pools[counts.sent % pools.length]?.dispatch(
      { method: 'POST', path: '/v1/effects', headers, body },
      { onRequestStart() {}, onResponseEnd, onResponseError() {} },
    );
  }
}, 1);

process.on('message', () => process.send?.(counts)).on('disconnect', () => process.exit());
