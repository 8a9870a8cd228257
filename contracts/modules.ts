// The operator's own Rego. Each module is one more layer, for one tenant or for all.
import Type, { type Static } from 'typebox';
import { Name, Nothing, Sha256, Strict, TenantId } from './shapes.ts';

export const moduleLimits = { bytes: 8 * 1024 * 1024, modules: 32 } as const;

/** The package that a module declares, and so its entrypoint. */
export const MODULE_PACKAGE = 'operator';

/** Compiled to WebAssembly, in base64. */
export const Wasm = Type.String({ maxLength: Math.ceil((moduleLimits.bytes * 4) / 3) + 4 });

/** `digest` is the SHA-256 of its base64. */
export const ModuleName = Strict({ name: Name, digest: Sha256 });
export type ModuleName = Static<typeof ModuleName>;

/** With no `tenant`, it holds for all. */
export const ModuleView = Strict({ ...ModuleName.properties, tenant: Type.Optional(TenantId) });
export type ModuleView = Static<typeof ModuleView>;

export const moduleCalls = {
  /** Refuses a module that could not be run. */
  'policy.check-module': { request: Strict({ wasm: Wasm }), reply: Nothing },
} as const;
