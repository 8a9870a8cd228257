import { nodeHash } from '#primitives';
import { type Hash, isHash } from './merkle.ts';
import { consistencyPath } from './paths.ts';

interface Tree {
  size: number;
  root: Hash;
}

/** Whether the newer tree begins with exactly the leaves of the older, which must have some. */
export function provesConsistency(proof: Hash[], older: Tree, newer: Tree): boolean {
  if (older.size > newer.size || !proof.every(isHash)) return false;
  const path = consistencyPath(older.size, newer.size);
  if (path.length !== proof.length) return false;

  // The climb starts at the subtree where the older tree ends. If that is the whole of it, the proof leaves it out.
  const given = path[0]?.end === older.size ? 1 : 0;
  let olderRoot = given ? (proof[0] as Hash) : older.root;
  let newerRoot = olderRoot;
  for (const [step, { start }] of [...path.entries()].slice(given)) {
    const sibling = proof[step] as Hash;
    if (start < older.size) [olderRoot, newerRoot] = [nodeHash(sibling, olderRoot), nodeHash(sibling, newerRoot)];
    else newerRoot = nodeHash(newerRoot, sibling);
  }
  return olderRoot === older.root && newerRoot === newer.root;
}
