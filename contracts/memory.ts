// What agents remember, and how the gateway reaches the service that keeps it.
import Type, { type Static } from 'typebox';
import { Name, Strict } from './shapes.ts';

/** The `memory` of a tenant file. */
export const MemorySettings = Strict({
  /** The model that embeds. */
  embedder: Type.Optional(Name),
});
export type MemorySettings = Static<typeof MemorySettings>;

export const memoryCalls = {} as const;
export const memoryEvents = [] as const;
