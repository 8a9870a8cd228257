// The covenant apart from the rest of the tenant file: its versions, and changing it alone.
import Type, { type Static } from 'typebox';
import { Covenant, Rule } from '../covenant.ts';
import { limits } from '../limits.ts';
import { FieldError } from '../problems.ts';
import { AnyJson, Count, Name, Page, Sha256, Strict, Timestamp } from '../shapes.ts';
import { type Operation, paging } from './operation.ts';

export const CovenantChange = Strict({ version: Count, actor: Type.String(), time: Timestamp });
export type CovenantChange = Static<typeof CovenantChange>;

export const CovenantVersion = Strict({
  ...CovenantChange.properties,
  /** As the tenant wrote it. The rest is what held beside it. */
  covenant: Covenant,
  presetRules: Type.Array(Rule),
  template: Type.Optional(Strict({ name: Name, ...Covenant.properties })),
  modules: Type.Array(Strict({ name: Name, digest: Sha256 })),
});
export type CovenantVersion = Static<typeof CovenantVersion>;

export const CovenantCheck = Strict({
  /** It cannot be saved while it has any. */
  errors: Type.Array(FieldError),
  warnings: Type.Array(FieldError),
  presetRules: Type.Array(Rule),
});
export type CovenantCheck = Static<typeof CovenantCheck>;

export const covenantVersionOperations = {
  getCovenant: {
    summary: 'Read the covenant in force, or an earlier version, with what its preset, template and modules add',
    method: 'GET',
    path: '/v1/covenant',
    action: 'tenant.read',
    query: Strict({ version: Type.Optional(Count) }),
    response: CovenantVersion,
  },
  listCovenantVersions: {
    summary: "List the covenant's versions, newest first, each with who made it and when",
    method: 'GET',
    path: '/v1/covenant/versions',
    action: 'tenant.read',
    query: Strict(paging),
    response: Page(CovenantChange),
  },
  checkCovenant: {
    summary: 'List the errors and likely misspellings in a covenant, and change nothing',
    method: 'POST',
    path: '/v1/covenant/checks',
    action: 'policy.explain',
    body: Strict({ covenant: AnyJson }),
    maxBodyBytes: limits.tenantFileBytes,
    response: CovenantCheck,
  },
  saveCovenant: {
    summary: 'Replace the covenant alone. Answers 409 unless the version that it replaces is still in force',
    method: 'PUT',
    path: '/v1/covenant',
    action: 'tenant.apply',
    body: Strict({ covenant: Covenant, replaces: Count }),
    maxBodyBytes: limits.tenantFileBytes,
    response: Strict({ version: Count }),
  },
} as const satisfies Record<string, Operation>;
