// The gateway's end of the bus: how workers get runs, keep them and give them back.
import type { Handlers } from '#infra/bus/bus';
import type { Invoke } from '../operations/invoke.ts';
import type { Parts } from '../parts.ts';
import { beating } from './beating.ts';
import { Holders } from './holders.ts';
import { journalling } from './journal.ts';
import { failRun, type Holder, release, renew } from './leases.ts';
import { Queue } from './queue.ts';
import { readingCalls } from './reading.ts';
import { waitingCalls } from './waiting.ts';

/** Returns the way to stop. */
export async function serveWorkers(parts: Parts, invoke: Invoke, leaseMs: number): Promise<() => Promise<void>> {
  const { bus, lanes, dispatcher } = parts;
  const holders = new Holders(parts, leaseMs);
  const queue = new Queue(parts, (tenant, runId) => holders.claim(tenant, runId));
  bus.draining.addEventListener('abort', () => queue.dismiss());

  /** A renewal that fails loses nothing yet: the next may come in time. */
  async function isLost(token: string): Promise<boolean> {
    const renewal = (holder: Holder): Promise<boolean> =>
      lanes.run(holder.tenant, (state) => !renew(state, holder, leaseMs), { urgent: true });
    return holders
      .of(token)
      .then(renewal)
      .catch((error) => error.code === 'unauthenticated');
  }

  const handlers: Handlers = {
    ...waitingCalls(parts, holders),
    ...readingCalls(parts, holders, invoke),

    'gateway.claim': beating(async ({ worker, room }) => ({
      leases: bus.draining.aborted ? [] : await queue.take(worker, room),
      leaseMs,
    })),
    'gateway.leave': ({ worker }) => void queue.dismiss(worker),
    'gateway.announce': ({ tenant, runId, text }) => void lanes.news.announce(tenant, runId, text),

    async 'gateway.renew'({ tokens }) {
      const lost = await Promise.all(tokens.map(isLost));
      return { lost: tokens.filter((_token, at) => lost[at]) };
    },

    async 'gateway.release'({ token, unwritten, awaited }) {
      const holder = await holders.of(token);
      const write = journalling(holder.runId, unwritten);
      await holders.step(holder, (state) => {
        write(state);
        release(state, holder.runId, awaited);
      });
      return {};
    },

    async 'gateway.fail'({ token, unwritten, failure }) {
      const holder = await holders.of(token);
      // A journal that is full may be the very reason for the failure.
      await holders.step(holder, journalling(holder.runId, unwritten)).catch(() => {});
      const inFlight = await holders.step(holder, (state) => failRun(state, holder.runId, holder.subject, failure));
      dispatcher.abort(holder.tenant, inFlight);
      return {};
    },
  };
  await bus.serve(handlers);
  return queue.stop;
}
