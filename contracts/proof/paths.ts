// Which subtrees make up an RFC 6962 proof. Sizes pass 2^32, so there is arithmetic here where shifts are usual.
import { nodeHash } from '#primitives';
import { type Hash, isHash } from './merkle.ts';

/** The subtree over the leaves from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A subtree's children. The left one takes the largest power of two that leaves something for the right. */
export function childrenOf({ start, end }: Span): [left: Span, right: Span] {
  let width = 1;
  while (width * 2 < end - start) width *= 2;
  return [
    { start, end: start + width },
    { start: start + width, end },
  ];
}

/** Walks from the root toward a leaf until it has `arrived`. The siblings it passed are listed from the bottom up. */
function descend(leaf: number, size: number, arrived: (span: Span) => boolean): { reached: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let reached = { start: 0, end: size };
  while (!arrived(reached)) {
    const [left, right] = childrenOf(reached);
    siblings.push(leaf < left.end ? right : left);
    reached = leaf < left.end ? left : right;
  }
  return { reached, siblings: siblings.reverse() };
}

/** Needs 0 ≤ index < size. */
export function inclusionPath(index: number, size: number): Span[] {
  return descend(index, size, ({ start, end }) => end - start === 1).siblings;
}

/** Needs 0 < from ≤ to. */
export function consistencyPath(from: number, to: number): Span[] {
  const { reached, siblings } = descend(from - 1, to, ({ end }) => end === from);
  // Whoever asks already has the older root.
  return reached.start === 0 ? siblings : [reached, ...siblings];
}

export function provesInclusion(proof: Hash[], leaf: Hash, index: number, tree: { size: number; root: Hash }): boolean {
  if (index >= tree.size || ![leaf, ...proof].every(isHash)) return false;
  const path = inclusionPath(index, tree.size);
  if (path.length !== proof.length) return false;
  const climb = (below: Hash, sibling: Hash, step: number): Hash =>
    (path[step] as Span).start < index ? nodeHash(sibling, below) : nodeHash(below, sibling);
  return proof.reduce(climb, leaf) === tree.root;
}
