// RFC 6962 and RFC 9162 as they are written, sharing nothing with the code under test.
import { createHash } from 'node:crypto';

const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest('base64');
const node = (left, right) => sha256(Buffer.of(1), Buffer.from(left, 'base64'), Buffer.from(right, 'base64'));
const split = (count) => 2 ** ((count - 1).toString(2).length - 1);

export function referenceTree(lines) {
  const known = new Map();
  function root(end = lines.length, start = 0) {
    const key = `${start}:${end}`;
    if (!known.has(key)) {
      const middle = start + split(end - start);
      const leaf = () => sha256(Buffer.of(0), Buffer.from(lines[start]));
      known.set(key, end - start === 1 ? leaf() : node(root(middle, start), root(end, middle)));
    }
    return known.get(key);
  }
  function inclusion(index, end = lines.length, start = 0) {
    if (end - start === 1) return [];
    const middle = start + split(end - start);
    return index < middle
      ? [...inclusion(index, middle, start), root(end, middle)]
      : [...inclusion(index, end, middle), root(middle, start)];
  }
  function consistency(from, end = lines.length, start = 0) {
    if (from === end) return start === 0 ? [] : [root(end, start)];
    const middle = start + split(end - start);
    return from <= middle
      ? [...consistency(from, middle, start), root(end, middle)]
      : [...consistency(from, end, middle), root(middle, start)];
  }
  return { root, inclusion, consistency };
}

/** RFC 9162, section 2.1.4.2. */
export function provesConsistency(proof, from, to, olderRoot, newerRoot) {
  if (from < 1 || from > to) return false;
  if (from === to) return proof.length === 0 && olderRoot === newerRoot;
  if (proof.length === 0) return false;
  let [first, second] = [BigInt(from) - 1n, BigInt(to) - 1n];
  const [seed, ...path] = (BigInt(from) & first) === 0n ? [olderRoot, ...proof] : proof;
  const halve = () => {
    first >>= 1n;
    second >>= 1n;
  };
  while (first & 1n) halve();
  let [older, newer] = [seed, seed];
  for (const hash of path) {
    if (second === 0n) return false;
    if (first & 1n || first === second) {
      [older, newer] = [node(hash, older), node(hash, newer)];
      while (first !== 0n && !(first & 1n)) halve();
    } else newer = node(newer, hash);
    halve();
  }
  return second === 0n && older === olderRoot && newer === newerRoot;
}
