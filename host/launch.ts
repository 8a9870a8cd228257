import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '#contracts/bus';
import type { Bus } from '#infra/bus/bus';
import type { Server } from '#infra/database/database';
import type { Platform } from '#infra/platform';
import type { Ground, RunningService } from '#infra/service';

const QUIET_POLL_MS = 10;
/** Work passes from the bus to the database between two looks, so one quiet look proves nothing. */
const QUIET_LOOKS = 3;

/**
 * Stops a service, giving its work `drainMs` to end by itself: first the calls that it has taken, and then those that
 * it has made, whose answers it may still have to commit.
 */
export async function retire(
  running: RunningService,
  { bus, server }: { bus: Bus; server?: Server },
  drainMs: number,
): Promise<void> {
  const deadline = Date.now() + drainMs;
  await bus.drain(drainMs);
  await Promise.all([bus.drain(), running.stop()]);
  for (let quiet = 0; quiet < QUIET_LOOKS && Date.now() < deadline; ) {
    await sleep(QUIET_POLL_MS);
    const querying = server && server.pool.totalCount > server.pool.idleCount;
    quiet = bus.waiting || querying ? 0 : quiet + 1;
  }
  await bus.close();
}

/** Starts a service on its own ground. Stopping it lets it answer the calls it has taken, and leaves the bus. */
export async function launch<Running extends RunningService>(
  platform: Platform,
  service: Service,
  start: (ground: Ground) => Promise<Running>,
  drainMs: number = 0,
): Promise<Running & { ground: Ground }> {
  const ground = await platform.groundFor(service);
  const running = await start(ground);
  return { ...running, ground, stop: () => retire(running, { bus: ground.bus, server: platform.server }, drainMs) };
}
