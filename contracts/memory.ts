// What agents remember, and how the gateway reaches the service that keeps it.
import Type, { type Static } from 'typebox';
import { Dispatch, Outcome } from './dispatch.ts';
import { MemoryEnvelope, MemoryImport, memoryLimits, Note, Owner } from './memory-envelope.ts';
import { Labels } from './policy.ts';
import { Count, Id, Label, Page, Strict, Tagged, TenantId, Timestamp } from './shapes.ts';

/** Names a provider's model and whatever else decides its vectors. Vectors made under two names are never compared. */
const Embedder = Label;
/** Whether that embedder may be sent private text. */
const withPrivate = Type.Optional(Type.Boolean());
const Vector = Type.Array(Type.Number(), { minItems: 1, maxItems: memoryLimits.dimensions });

export const MemoryDispatch = Strict({
  ...Dispatch.properties,
  /** Those of the run's tree when the call was admitted. What it remembers is no cleaner. */
  labels: Labels,
  /** The run that made the call. `run.id` is that of its root. */
  runId: Id,
  /** If the tenant has one. Otherwise the service's local model embeds, if it has one. */
  embedder: Type.Optional(Embedder),
  withPrivate,
  /** One for each text in an earlier answer's `needs`. If the embedder failed, none: the call goes on without. */
  vectors: Type.Optional(Type.Array(Vector)),
});
export type MemoryDispatch = Static<typeof MemoryDispatch>;

/** Either the outcome, or, with nothing done yet, the texts to embed before asking again. */
export const MemoryAnswer = Type.Union([
  Strict({ needs: Type.Array(Type.String()) }),
  Strict({
    /** It is `untrusted` if any memory in the result is. */
    outcome: Outcome,
    /** Whether any memory in the result is private. */
    private: Type.Boolean(),
    /** Whom the memories in the result are declared to be about. */
    subjects: Type.Array(Type.String()),
    /** Some memories wait for `memory.index`. */
    unindexed: Type.Boolean(),
  }),
]);
export type MemoryAnswer = Static<typeof MemoryAnswer>;

const ofOwner = { tenant: TenantId, owner: Owner };

export const MemoryListing = Strict({
  /** With a query the best come first, on one page. Without, they come in the order they were stored. */
  query: Type.Optional(Type.String({ minLength: 1, maxLength: memoryLimits.queryCharacters })),
  thread: Type.Optional(Label),
  subject: Type.Optional(Label),
  from: Type.Optional(Timestamp),
  to: Type.Optional(Timestamp),
  /** Also what has been superseded or has expired. An export is a listing with this. */
  history: Type.Optional(Type.Boolean()),
  newestFirst: Type.Optional(Type.Boolean()),
  cursor: Type.Optional(Type.String({ pattern: '^[0-9]{1,15}$' })),
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: memoryLimits.page })),
});
export type MemoryListing = Static<typeof MemoryListing>;

/** A subject is erased from every owner's memory, and from the tenant's knowledge. */
export const Erased = Tagged('kind', [
  Strict({ kind: Type.Literal('owner'), owner: Owner }),
  Strict({ kind: Type.Literal('subject'), subject: Label }),
  Strict({ kind: Type.Literal('tenant') }),
]);
export type Erased = Static<typeof Erased>;

/** The next texts to embed. They share an owner, a subject and labels, so that one call may carry them all. */
export const IndexWork = Strict({
  owner: Owner,
  subject: Type.Optional(Label),
  labels: Labels,
  items: Type.Array(Strict({ id: Id, text: Type.String() }), { minItems: 1, maxItems: memoryLimits.embeddedAtOnce }),
});
export type IndexWork = Static<typeof IndexWork>;

const found = Strict({ memory: Type.Union([MemoryEnvelope, Type.Null()]) });

export const memoryCalls = {
  /** Sent again with the same effect id, it changes nothing more. */
  'memory.dispatch': { request: MemoryDispatch, reply: MemoryAnswer },
  'memory.list': { request: Strict({ ...ofOwner, ...MemoryListing.properties }), reply: Page(MemoryEnvelope) },
  'memory.get': { request: Strict({ ...ofOwner, id: Id }), reply: found },
  /** Supersedes `id` by a memory called `newId`, which keeps whatever `note` leaves out, and stays private if it was. */
  'memory.correct': { request: Strict({ ...ofOwner, id: Id, newId: Id, note: Note, labels: Labels }), reply: found },
  'memory.delete': { request: Strict({ ...ofOwner, id: Id }), reply: Strict({ deleted: Type.Boolean() }) },
  /** All or none. An id that the owner already has is passed over. No entry is cleaner than `labels`. */
  'memory.import': {
    request: Strict({ ...ofOwner, entries: Type.Array(MemoryImport, { maxItems: memoryLimits.page }), labels: Labels }),
    /** `clashes` are the ids that were passed over though their memories have another text. */
    reply: Strict({ ids: Type.Array(Id), imported: Count, clashes: Type.Array(Id) }),
  },
  /** Removes one slice. Ask again until `done`; after a failure, just ask again. */
  'memory.erase': {
    request: Strict({ tenant: TenantId, of: Erased }),
    reply: Strict({ erased: Count, done: Type.Boolean() }),
  },
  /** Stores the vectors for the last answer's work, if there was any, and gives the next. None is left without `work`. */
  'memory.index': {
    request: Strict({
      tenant: TenantId,
      embedder: Embedder,
      withPrivate,
      done: Type.Optional(Strict({ owner: Owner, items: Type.Array(Strict({ id: Id, vector: Vector })) })),
    }),
    reply: Strict({ work: Type.Optional(IndexWork) }),
  },
} as const;
