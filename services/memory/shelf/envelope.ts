// A memory's envelope: how it is made, and how it is sealed in its row.
import { randomUUID } from 'node:crypto';
import { type MemoryEnvelope, type MemoryImport, memoryLimits, type Owner } from '#contracts/memory-envelope';
import type { Labels } from '#contracts/policy';
import { Problem } from '#contracts/problems';
import { timestampOf } from '#contracts/time';
import { seal, unseal } from '#infra/keys/cipher';
import type { Shelf } from './shelves.ts';

const LINK = /\[\[([^[\]\n]{1,255})\]\]/g;

/** Every form that RFC 3339 allows, which `Date.parse` does not: a leap second, and an offset with no minutes. */
export function msOf(time: string): number {
  const usual = time.replace(/\s/, 'T').replace(/:60(?=[.zZ+-])/, ':59');
  const ms = Date.parse(usual.replace(/[+-]\d\d$/, '$&:00'));
  if (Number.isNaN(ms)) throw new Problem('invalid_request', `${time} is not a time.`);
  return ms;
}

/** Names match whatever their case and spacing. */
export function nameHash(shelf: Shelf, name: string): number {
  return shelf.hash('name', name.normalize('NFKC').trim().toLowerCase());
}

function linksIn(text: string): string[] {
  const targets = Array.from(text.matchAll(LINK), ([, target = '']) => target.trim());
  return [...new Set(targets)].filter(Boolean).slice(0, memoryLimits.links);
}

/** It is never cleaner than `labels`, whatever `entry` says of itself. */
export function envelopeOf(entry: MemoryImport, owner: Owner, labels: Labels, now: number): MemoryEnvelope {
  const recordedAt = entry.recordedAt ?? timestampOf(now);
  return {
    ...entry,
    id: entry.id ?? randomUUID(),
    owner,
    at: entry.at ?? recordedAt,
    recordedAt,
    confidence: entry.confidence ?? 1,
    origin: labels.tainted ? 'untrusted' : (entry.origin ?? 'trusted'),
    private: labels.private || entry.private === true,
    links: linksIn(entry.text),
  };
}

export function sealEnvelope(shelf: Shelf, { id, owner, supersededAt, ...rest }: MemoryEnvelope): Buffer {
  return seal(shelf.sealingKey, Buffer.from(JSON.stringify(rest)), id);
}

export interface SealedRow {
  seq: number;
  id: string;
  sealed: Buffer;
  superseded_at: number | null;
}

export const SEALED_COLUMNS = 'seq, id, sealed, superseded_at';

export function openEnvelope(shelf: Shelf, { id, sealed, superseded_at: supersededAt }: SealedRow): MemoryEnvelope {
  return {
    id,
    owner: shelf.owner,
    ...JSON.parse(unseal(shelf.sealingKey, sealed, id).toString()),
    ...(supersededAt !== null && { supersededAt: timestampOf(supersededAt) }),
  };
}
