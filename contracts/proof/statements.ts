// The only three things that a ledger's key signs.
import { type Hash, isHash } from './merkle.ts';

export interface TreeHead {
  origin: string;
  size: number;
  root: Hash;
}

/** The name of a tenant's ledger, and of its key. */
export function originOf(tenant: string): string {
  return `sluice/${tenant}`;
}

export function checkpointText({ origin, size, root }: TreeHead): string {
  return `${origin}\n${size}\n${root}\n`;
}

export function parseCheckpoint(text: string): TreeHead | undefined {
  const [, origin, size, root] = /^(.+)\n(0|[1-9][0-9]*)\n(.+)\n$/.exec(text) ?? [];
  if (!origin || !root || !isHash(root) || !Number.isSafeInteger(Number(size))) return undefined;
  return { origin, size: Number(size), root };
}

/** Whatever the digest, this is no checkpoint: its first line is no ledger's origin, and its second is not a number. */
export function attestationText(origin: string, digest: string): string {
  return `sluice:v1:evidence-attestation\n${origin}\n${digest}\n`;
}

/** The signer's word that `key` signs the ledger after it. Like an attestation, it cannot pass for a checkpoint. */
export function handoverText(origin: string, key: string): string {
  return `sluice:v1:ledger-key-handover\n${origin}\n${key}\n`;
}
