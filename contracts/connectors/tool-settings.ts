import Type, { type Static } from 'typebox';
import { ArgumentPath, ArgumentsPath, Domain } from '../covenant.ts';
import { limits } from '../limits.ts';
import { Choice, Dictionary, Duration, Form, Strict, ToolPattern } from '../shapes.ts';

export const Access = Choice(['read', 'write']);

/** What one call can cost at most, for limits that sum `money` or `tokens`. */
export const Cost = Strict({
  money: Type.Optional(Type.Number({ minimum: 0 })),
  tokens: Type.Optional(Type.Integer({ minimum: 0 })),
});
export type Cost = Static<typeof Cost>;

const Field = Form('^[^.]+(\\.[^.]+)*$', 'a field, such as customer.email');
const Arguments = Type.Array(ArgumentsPath, { maxItems: 32 });

/** Who may read what a private tool returns. */
export const Readers = Strict({
  /** Where the result's records are, if it has several. A reader must be named in each. */
  records: Type.Optional(Field),
  /** The fields of a record that name its readers. */
  fields: Type.Optional(Type.Array(Field, { maxItems: 16 })),
  /** Everyone with an email address in these. */
  domains: Type.Optional(Type.Array(Domain, { maxItems: 16 })),
  /** Also anyone whom the person's request names. */
  requested: Type.Optional(Type.Boolean()),
});
export type Readers = Static<typeof Readers>;

/** What a tenant declares about a tool, whatever its kind of connector. */
export const ToolSettings = Strict({
  description: Type.Optional(Type.String()),
  access: Type.Optional(Access),
  idempotent: Type.Optional(Type.Boolean()),
  private: Type.Optional(Type.Boolean()),
  trusted: Type.Optional(Type.Array(Field, { maxItems: 100 })),
  keepTrust: Type.Optional(Type.Boolean()),
  /** Declaring them makes the tool private. */
  readers: Type.Optional(Readers),
  /** The arguments that name who will read what a call sends. */
  sendsTo: Type.Optional(Arguments),
  /** The other arguments that say what a call acts on. */
  targets: Type.Optional(Arguments),
  irreversible: Type.Optional(Type.Boolean()),
  subject: Type.Optional(ArgumentPath),
  timeout: Type.Optional(Duration),
  cost: Type.Optional(Cost),
});
export type ToolSettings = Static<typeof ToolSettings>;

/** Settings by a tool's name or by a pattern, for a connector whose tools are named elsewhere. */
export const Overrides = Type.Optional(Dictionary(ToolPattern, ToolSettings, limits.toolsPerConnector));
