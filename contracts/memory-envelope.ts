// One memory, and the tools that write and read it.
import Type, { type Static } from 'typebox';
import { Choice, Id, Label, Name, Strict, Timestamp } from './shapes.ts';

export const memoryLimits = {
  textCharacters: 65_536,
  queryCharacters: 16_384,
  results: 100,
  /** Memories in one page of a listing, or one import call. */
  page: 1000,
  links: 32,
  dimensions: 4096,
  embeddedAtOnce: 100,
  /** Providers refuse a text that is past their context, and one such text would hold up all that wait behind it. */
  embeddedCharacters: 4000,
  perOwner: 500_000,
  /** Roughly one and a half to a word. */
  termsPerOwner: 30_000_000,
} as const;

/** The `memory` of a tenant file. */
export const MemorySettings = Strict({
  /** The model that embeds. */
  embedder: Type.Optional(Name),
  /** Lets an embedder that is not `local` be sent private text. Otherwise that is found by keywords alone. */
  embedPrivate: Type.Optional(Type.Boolean()),
});
export type MemorySettings = Static<typeof MemorySettings>;

/** A person, or null for the knowledge that the whole tenant shares. */
export const Owner = Type.Union([Type.String({ minLength: 1 }), Type.Null()]);
export type Owner = Static<typeof Owner>;

const about = <Schema extends object>(schema: Schema, title: string): Schema => ({ ...schema, title });
const Moment = (description: string) => Type.String({ format: 'date-time', description });

/** What the writer of a memory chooses. */
export const Note = Strict({
  text: Type.String({
    minLength: 1,
    maxLength: memoryLimits.textCharacters,
    description: 'One fact or event, in words that stand alone. [[name]] or [[id]] links to another memory.',
  }),
  at: Type.Optional(Moment('When it happened. By default, now.')),
  thread: Type.Optional(about(Label, 'The conversation or document that it is the next part of.')),
  name: Type.Optional(about(Label, 'What other memories call it in [[links]].')),
  subject: Type.Optional(about(Label, 'The person it is about. Erasing them removes it.')),
  confidence: Type.Optional(Type.Number({ minimum: 0, maximum: 1, description: 'By default, 1.' })),
  expiresAt: Type.Optional(Moment('When it stops being true.')),
});
export type Note = Static<typeof Note>;

export const MemoryEnvelope = Strict({
  id: Id,
  owner: Owner,
  ...Note.properties,
  at: Timestamp,
  confidence: Type.Number({ minimum: 0, maximum: 1 }),
  recordedAt: Timestamp,
  /** The run that wrote it. A person's import or correction has none of its own. */
  runId: Type.Optional(Id),
  /** `untrusted` if its writer had read anything that was. Recalling it then taints a run. */
  origin: Choice(['trusted', 'untrusted']),
  private: Type.Boolean(),
  supersedes: Type.Optional(Id),
  /** When another took its place. */
  supersededAt: Type.Optional(Timestamp),
  /** The names and ids in its text's `[[links]]`. */
  links: Type.Array(Type.String()),
});
export type MemoryEnvelope = Static<typeof MemoryEnvelope>;

/** An exported envelope, or any part of one that has the text. Its `owner` and `links` are worked out afresh. */
export const MemoryImport = Strict({ ...Type.Partial(MemoryEnvelope).properties, text: Note.properties.text });
export type MemoryImport = Static<typeof MemoryImport>;

export const RememberArgs = Strict({
  ...Note.properties,
  supersedes: Type.Optional(about(Id, 'The id of a memory that this one replaces.')),
});
export type RememberArgs = Static<typeof RememberArgs>;

export const SearchArgs = Strict({
  query: Type.String({ minLength: 1, maxLength: memoryLimits.queryCharacters }),
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: memoryLimits.results, description: 'By default, 10.' })),
  thread: Type.Optional(Label),
  subject: Type.Optional(Label),
  from: Type.Optional(Moment('Only what happened at or after this.')),
  to: Type.Optional(Moment('Only what happened before this.')),
  asOf: Type.Optional(Moment('Search what was believed at this time.')),
  follow: Type.Optional(Type.Boolean({ description: 'Also return the memories that the results link to.' })),
  exclude: Type.Optional(
    Type.Array(Choice(['untrusted', 'private']), { description: 'Leave out memories that would label this run.' }),
  ),
});
export type SearchArgs = Static<typeof SearchArgs>;

export const ForgetArgs = Strict({ id: Id });
export type ForgetArgs = Static<typeof ForgetArgs>;

const { id, text, at, origin, thread, name, subject, confidence, supersedes } = MemoryEnvelope.properties;

/** The result of `search`, best first. A memory that was reached by a link has `linkedFrom`, and comes after the rest. */
export const Recalled = Strict({
  results: Type.Array(
    Strict({
      ...{ id, text, score: Type.Number(), at, origin, thread, name, subject, confidence, supersedes },
      linkedFrom: Type.Optional(Id),
    }),
  ),
  /** Some memories have no vector yet, and were searched by their words alone. */
  indexing: Type.Optional(Type.Literal(true)),
});
export type Recalled = Static<typeof Recalled>;
