// An admin's stop: while it stands, the gate admits nothing that it covers.
import Type, { type Static } from 'typebox';
import { Event } from './event.ts';
import { Choice, Id, Label, Sha256, Strict, Timestamp } from './shapes.ts';

/** A stop of the whole tenant is never refused for want of room. */
export const MAX_STOPS = 100;

/** Only the tenant has no `name`. An account is whoever opens runs, and a tool's name may be a pattern. */
export const StopTarget = Strict({
  kind: Choice(['tenant', 'agent', 'workflow', 'account', 'tool']),
  name: Type.Optional(Label),
});
export type StopTarget = Static<typeof StopTarget>;

export const StopView = Strict({
  id: Id,
  ...StopTarget.properties,
  addedAt: Timestamp,
  addedBy: Type.Optional(Type.String()),
  reason: Type.Optional(Type.String()),
});
export type StopView = Static<typeof StopView>;

const stop = { stopId: Id, actor: Type.String(), ...StopTarget.properties };

export const stopEvents = [
  /** Its payload is the reason. */
  Event('stop.added', { ...stop, payloadHash: Type.Optional(Sha256) }),
  Event('stop.lifted', stop),
] as const;
