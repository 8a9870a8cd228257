import Type, { type Static } from 'typebox';
import { Handover } from '../ledger.ts';
import { Count, Strict, Timestamp } from '../shapes.ts';
import type { Operation } from './operation.ts';

export const MasterKeys = Strict({
  keyrings: Type.Array(
    Strict({
      service: Type.String(),
      /** `file:ID` or `vault:NAME:vVERSION`. */
      masterKey: Type.String(),
      /** How many master keys the keyring has been under. */
      generation: Count,
      since: Timestamp,
    }),
  ),
});
export type MasterKeys = Static<typeof MasterKeys>;

export const keyOperations = {
  getMasterKeys: {
    summary: "Read which master key each service's keyring is under",
    method: 'GET',
    path: '/v1/keys/master',
    action: 'key.read',
    outsideTenant: true,
    response: MasterKeys,
  },
  rotateLedgerKey: {
    summary: "Hand a tenant's ledger over to a new signing key",
    method: 'POST',
    path: '/v1/keys/ledger/rotate',
    action: 'key.rotate',
    response: Handover,
  },
} as const satisfies Record<string, Operation>;
