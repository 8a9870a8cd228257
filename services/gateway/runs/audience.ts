// Who may read all the private data that a run tree has read. With each private result that can only be fewer people.
import type { Audience } from '#contracts/dispatch';
import type { Found } from '#contracts/findings';
import { isInDomain, readerOf } from '#contracts/hosts';
import type { RunRow, RunTree } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** More are seldom declared, and the tree's row is written with every event. */
const MAX_CIRCLES = 16;

function hashOf(state: TenantState, reader: string): string {
  return state.key.hash('values', reader).slice(0, 16);
}

/**
 * A tree's circles once it has read one more result. A reader must be in every circle. Results whose tools declare the
 * same kinds of reader share one. Undefined, which is nobody, if anything private came with no word of who may read it.
 */
export function narrowed(state: TenantState, tree: RunTree, audience: Audience | undefined): RunTree['circles'] {
  const before = tree.labels.private ? tree.circles : [];
  if (!before || !audience) return undefined;
  const { domains, requested, named } = audience;
  if (!named) return before;
  const same = before.find((circle) => circle.requested === requested && `${circle.domains}` === `${domains}`);
  const hashes = named.map((reader) => hashOf(state, reader));
  const circle = { domains, requested, named: same ? same.named.filter((hash) => hashes.includes(hash)) : hashes };
  const circles = [...before.filter((other) => other !== same), circle];
  return circles.length <= MAX_CIRCLES ? circles : undefined;
}

export function isEntitled(
  state: TenantState,
  { labels, circles }: RunTree,
  { owner }: RunRow,
  { value, origin }: Found,
): boolean {
  if (!labels.private || value === owner) return true;
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const reader = readerOf(value);
  const hash = hashOf(state, reader);
  // A page on the company's site is not a colleague: who reads what is sent there is another matter.
  const isColleague = (domains: string[]): boolean => /^[^/]+@/.test(reader) && isInDomain(reader, domains);
  return (
    circles?.every(
      ({ domains, requested, named }) =>
        (requested && origin === 'request') || named.includes(hash) || isColleague(domains),
    ) ?? false
  );
}
