// Erasing single payloads. An erased payload leaves an empty row, so that it can be told from one that was never kept.
// Its event holds only a salted hash, and the salt goes too, so every proof stays valid and no guess can be tested.
import type { Database } from '#infra/database/database';
import type { TenantState } from '../state/tenant-state.ts';

/** How many had not been erased before. Gateways may go on serving them until a step has called `forgetErased`. */
export async function erasePayloads(db: Database, tenant: string, seqs: number[]): Promise<number> {
  if (seqs.length === 0) return 0;
  const erased = await db.query(
    tenant,
    `update gateway.payloads set key = '', sealed = '' where seq = any($1::bigint[]) and key <> '' returning 1`,
    [seqs],
  );
  return erased.length;
}

/** From this commit on, no gateway answers from a payload that it decoded before. */
export function forgetErased(state: TenantState): void {
  state.updateHead({ payloadEpoch: (state.head.payloadEpoch ?? 0) + 1 });
}
