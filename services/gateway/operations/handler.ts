import type { InputOf, OperationId, ResponseOf } from '#contracts/operations';
import type { Caller, Credential } from '../access/credential.ts';

/** Those that come before any tenant is entered: the gate does its own checks, and the others are about tenants themselves. */
export const beforeTenant = ['proposeEffect', 'applyTenant', 'listTenants'] as const;

type Who<Id> = Id extends (typeof beforeTenant)[number] ? Credential : Caller;

export type Handlers = { [Id in OperationId]: (caller: Who<Id>, input: InputOf<Id>) => Promise<ResponseOf<Id>> };
