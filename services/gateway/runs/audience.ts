// Who may read all the private data that a run tree has read. With each private result that can only be fewer people.
import type { Audience } from '#contracts/dispatch';
import { isInDomain } from '#contracts/hosts';
import type { RunRow, RunTree } from '../state/rows.ts';
import type { TenantState } from '../state/tenant-state.ts';

/** More are seldom declared, and the tree's row is written with every event. */
const MAX_CIRCLES = 16;

function hashOf(state: TenantState, reader: string): string {
  return state.key.hash('values', reader).slice(0, 16);
}

/**
 * A tree's circles once it has read one more result. A reader must be in every circle. Results whose tools declare the
 * same domains share one. Undefined, which is nobody, if anything private came with no word of who may read it.
 */
export function narrowed(state: TenantState, tree: RunTree, audience: Audience | undefined): RunTree['circles'] {
  const before = tree.labels.private ? tree.circles : [];
  if (!before || !audience) return undefined;
  const { domains, named } = audience;
  if (!named) return before;
  const same = before.find((circle) => `${circle.domains}` === `${domains}`);
  const hashes = named.map((reader) => hashOf(state, reader));
  const circle = { domains, named: same ? same.named.filter((hash) => hashes.includes(hash)) : hashes };
  const circles = [...before.filter((other) => other !== same), circle];
  return circles.length <= MAX_CIRCLES ? circles : undefined;
}

/** `reader` is in the form that `readerOf` gives. */
export function isEntitled(
  state: TenantState,
  { labels, circles }: RunTree,
  { owner }: RunRow,
  reader: string,
): boolean {
  if (!labels.private || reader === owner) return true;
  const hash = hashOf(state, reader);
  // A page on the company's site is not a colleague: who reads what is sent there is another matter.
  const isColleague = (domains: string[]): boolean => /^[^/]+@/.test(reader) && isInDomain(reader, domains);
  return circles?.every(({ domains, named }) => named.includes(hash) || isColleague(domains)) ?? false;
}
