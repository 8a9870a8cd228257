// Payloads on their way into an export.
import type { EvidenceEvent } from '#contracts/events';
import type { Disclosure, LedgerEntry } from '#contracts/ledger';
import type { Caller } from '../access/credential.ts';
import type { Payload } from '../state/payload.ts';
import type { Reader } from '../state/reader.ts';

/** How much of a payload is shown. One member alone cannot be checked against the payload's hash. */
export type Sight = 'whole' | 'nothing' | { member: string };

export interface Disclosed extends LedgerEntry {
  event: EvidenceEvent;
  disclosure: Disclosure;
}

/** A tenant's file may hold addresses and headers that are no auditor's business. Nor is a name being erased. */
const NEVER_DISCLOSED: EvidenceEvent['type'][] = [
  'tenant.applied',
  'eval.staged',
  'connector.described',
  'erasure.requested',
];

function auditorsSight({ type }: EvidenceEvent): Sight {
  return NEVER_DISCLOSED.includes(type) ? 'nothing' : 'whole';
}

function payloadSeqOf(event: EvidenceEvent): number | undefined {
  if (!('payloadHash' in event)) return undefined;
  return ('payloadAt' in event ? event.payloadAt : undefined) ?? event.seq;
}

function disclosureOf(sight: Sight, payload: Payload | 'erased' | undefined): Disclosure {
  if (sight === 'nothing') return { withheld: true };
  if (payload === 'erased') return { erased: true };
  if (sight === 'whole' || !payload) return { payload };
  return { withheld: true, extract: { [sight.member]: JSON.parse(payload.text)[sight.member] } };
}

/** Each entry with what is shown of its payload. Only a few megabytes are held at once. */
export async function* disclose(
  reader: Reader,
  caller: Caller,
  entries: LedgerEntry[],
  sightOf: (event: EvidenceEvent) => Sight = auditorsSight,
): AsyncGenerator<Disclosed, undefined> {
  const read = entries.map((entry) => {
    const event: EvidenceEvent = JSON.parse(entry.line);
    const at = payloadSeqOf(event);
    return { entry, event, at, sight: at === undefined ? 'whole' : sightOf(event) };
  });
  const payloads = reader.stored(
    caller,
    read.map(({ at, sight }) => (sight === 'nothing' ? undefined : at)),
  );
  for (const { entry, event, sight } of read) {
    yield { ...entry, event, disclosure: disclosureOf(sight, (await payloads.next()).value) };
  }
}
