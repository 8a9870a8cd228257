// Embedding what has no vector from the tenant's embedder: imports, corrections, what was remembered while the embedder
// was down, and everything after a change of embedder. It is due work, so it carries on through any crash.
import type { Parts } from '../parts.ts';
import type { SystemNeeds } from '../runs/system.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { embedderIn } from './catalogs.ts';
import { embed } from './embed.ts';

/** Its id in the table of due work. */
export const INDEXING = 'memory-index';

const RETRY_MS = 60_000;
const patiently = { timeoutMs: 60_000 };

export function wakeIndexing(state: TenantState): void {
  state.tables.due.put({ id: INDEXING, at: state.now });
}

/** Embeds one batch. Answers how soon to go on, or nothing once none is left. */
export async function continueIndexing(
  needs: SystemNeeds & Pick<Parts, 'bus' | 'log'>,
  tenant: string,
): Promise<number | undefined> {
  const { bus, lanes, log } = needs;
  const embedder = await lanes.run(tenant, (state) => (state.isLive ? embedderIn(state) : undefined));
  if (!embedder) return undefined;
  const index = { tenant, embedder: embedder.name, withPrivate: embedder.withPrivate };
  const { work } = await bus.call('memory.index', index, patiently);
  if (!work) return undefined;

  const { owner, items } = work;
  const texts = items.map(({ text }) => text);
  const vectors = await embed(needs, { tenant, owner: owner ?? undefined, embedder }, texts).catch(
    (err: unknown) => void log.warn({ err, tenant }, 'memories could not be embedded, and will be tried again'),
  );
  if (!vectors) return RETRY_MS;
  const done = { owner, items: items.map(({ id }, at) => ({ id, vector: vectors[at] as number[] })) };
  await bus.call('memory.index', { ...index, done }, patiently);
  return 0;
}
