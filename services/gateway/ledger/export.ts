// The two files that an auditor can take away, streamed a page at a time. The evidence service supplies the events and
// the proofs. Only the gateway holds the keys to their payloads, so the file is put together here.
import { createHash } from 'node:crypto';
import type { EvidenceEvent } from '#contracts/events';
import {
  BUNDLE_FORMAT,
  type BundleHeader,
  type Checkpoint,
  type EventFilter,
  type EventQuery,
  EXCERPT_FORMAT,
  type ExcerptHeader,
  type LedgerEntry,
} from '#contracts/ledger';
import type { Bus } from '#infra/bus/bus';
import type { Caller } from '../access/credential.ts';
import type { Reader } from '../state/reader.ts';

const PAGE_EVENTS = 2000;

/** The tenant's connectors may hold addresses and headers that are no auditor's business. Nor is a name being erased. */
const NEVER_DISCLOSED: EvidenceEvent['type'][] = ['tenant.applied', 'connector.described', 'erasure.requested'];

export async function* eventPages(bus: Bus, query: Omit<EventQuery, 'start' | 'limit'>): AsyncGenerator<LedgerEntry[]> {
  for (let start = 0; ; ) {
    const { entries } = await bus.call(
      'evidence.events',
      { ...query, start, limit: PAGE_EVENTS },
      { timeoutMs: 60_000 },
    );
    const last = entries.at(-1);
    if (last) yield entries;
    if (!last || entries.length < PAGE_EVENTS) return;
    start = last.seq + 1;
  }
}

export async function* exportBundle(
  bus: Bus,
  tenant: string,
  { checkpoint, size }: Checkpoint,
): AsyncGenerator<string> {
  yield `${JSON.stringify({ format: BUNDLE_FORMAT, tenant, checkpoint } satisfies BundleHeader)}\n`;
  for await (const entries of eventPages(bus, { tenant, filter: {}, end: size })) {
    yield entries.map(({ line }) => `${line}\n`).join('');
  }
}

export function payloadSeqOf(event: EvidenceEvent): number | undefined {
  if (!('payloadHash' in event) || NEVER_DISCLOSED.includes(event.type)) return undefined;
  return ('payloadAt' in event ? event.payloadAt : undefined) ?? event.seq;
}

/** Entries with their payloads, each covenant coming just before the first event that was decided under it. */
async function* disclosed(
  bus: Bus,
  reader: Reader,
  caller: Caller,
  query: Omit<EventQuery, 'start' | 'limit'>,
): AsyncGenerator<string> {
  const unshown = new Map<number, LedgerEntry>();
  for await (const covenants of eventPages(bus, { ...query, filter: { type: 'covenant.changed' } })) {
    for (const entry of covenants) unshown.set(JSON.parse(entry.line).covenantVersion, entry);
  }
  for await (const page of eventPages(bus, query)) {
    const entries = page.flatMap((entry) => {
      const { covenantVersion } = JSON.parse(entry.line);
      const covenant = unshown.get(covenantVersion);
      unshown.delete(covenantVersion);
      return covenant && covenant.seq !== entry.seq ? [covenant, entry] : [entry];
    });
    const payloads = reader.stored(
      caller,
      entries.map(({ line }) => payloadSeqOf(JSON.parse(line))),
    );
    for (const entry of entries) yield entryLine(entry, (await payloads.next()).value);
  }
}

function entryLine({ line, proof }: LedgerEntry, payload?: object | 'erased'): string {
  const rest = payload === 'erased' ? { proof, erased: true } : { proof, payload };
  return `{"event":${line},${JSON.stringify(rest).slice(1)}\n`;
}

/** With a `reader`, payloads are disclosed. */
export async function* exportExcerpt(
  bus: Bus,
  caller: Caller,
  { checkpoint, size, key }: Checkpoint,
  filter: EventFilter,
  reader?: Reader,
): AsyncGenerator<string> {
  const { tenant } = caller;
  const query = { tenant, filter, end: size, prove: true };
  const digest = createHash('sha256');
  const attested = (text: string): string => {
    digest.update(text);
    return text;
  };

  yield attested(`${JSON.stringify({ format: EXCERPT_FORMAT, tenant, checkpoint, filter } satisfies ExcerptHeader)}\n`);
  if (reader) for await (const line of disclosed(bus, reader, caller, query)) yield attested(line);
  else for await (const page of eventPages(bus, query)) yield attested(page.map((entry) => entryLine(entry)).join(''));
  yield `${JSON.stringify(await bus.call('evidence.attest', { tenant, key, digest: digest.digest('hex') }))}\n`;
}
