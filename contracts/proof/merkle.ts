// The hashes of an RFC 6962 tree.
import { digest, nodeHash } from '#primitives';

/** SHA-256 in base64. Proofs and checkpoints carry it so, and a string costs far less to make than a Buffer. */
export type Hash = string;

/** Holds only for the one spelling of 32 bytes: Node's decoder would accept many. */
export function isHash(text: string): boolean {
  return /^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/.test(text);
}

export function leafHash(line: string): Hash {
  return digest(`\0${line}`);
}

/** The root over neighbouring perfect subtrees, given largest first. */
export function rootOver(peaks: readonly Hash[]): Hash {
  if (peaks.length === 0) return digest('');
  return peaks.reduceRight((right, left) => nodeHash(left, right));
}

/** The right edge of a growing tree: one peak for each bit set in its size, which is all that appending needs. */
export class Frontier {
  size: number;
  readonly peaks: Hash[];

  constructor(size = 0, peaks: Hash[] = []) {
    this.size = size;
    this.peaks = peaks;
  }

  /** `onNode` hears of the leaf and of every node that it completes. */
  append(leaf: Hash, onNode?: (height: number, index: number, hash: Hash) => void): void {
    let peak = leaf;
    for (let height = 0, index = this.size++; ; height++, index = (index - 1) / 2) {
      onNode?.(height, index, peak);
      if (index % 2 === 0) break;
      peak = nodeHash(this.peaks.pop() as Hash, peak);
    }
    this.peaks.push(peak);
  }

  root(): Hash {
    return rootOver(this.peaks);
  }
}
