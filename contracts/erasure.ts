// Erasing a person: the owner of runs and memories, or the subject that calls are declared to be about.
import Type, { type Static } from 'typebox';
import { Event } from './event.ts';
import { Choice, Count, Id, Label, Sha256, Strict, Timestamp } from './shapes.ts';

export const erasureLimits = { runningPerTenant: 50 } as const;

export const ErasureRequest = Strict(
  { owner: Type.Optional(Label), subject: Type.Optional(Label) },
  'Whom to erase: either an owner or a subject.',
);

/** A subject is named only by the keyed hash that events carry. */
const whom = { owner: Type.Optional(Type.String()), subject: Type.Optional(Sha256) };

const Removed = Strict({ payloads: Count, memories: Count });
export type Removed = Static<typeof Removed>;

export const ErasureView = Strict({
  id: Id,
  state: Choice(['RUNNING', 'DONE']),
  ...whom,
  /** What it is working on, while it runs. */
  stage: Type.Optional(Type.String()),
  /** So far. What a gateway removed just before it crashed is gone, and is not counted. */
  removed: Removed,
  requestedBy: Type.String(),
  requestedAt: Timestamp,
  finishedAt: Type.Optional(Timestamp),
});
export type ErasureView = Static<typeof ErasureView>;

export const erasureEvents = [
  /** For a subject, the payload is their name, which is the last thing to be erased. */
  Event('erasure.requested', { erasureId: Id, actor: Type.String(), ...whom, payloadHash: Type.Optional(Sha256) }),
  Event('erasure.completed', { erasureId: Id, ...whom, removed: Removed }),
] as const;
