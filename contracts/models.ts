// Talking to a model, in one form for every provider: the arguments and results of `model.generate` and `model.embed`.
import Type, { type Static } from 'typebox';
import { Event } from './event.ts';
import { AnyJson, AnyObject, Choice, Count, Id, Name, Sha256, Strict, Tagged } from './shapes.ts';

/** What a provider attached to a part, such as a signature, and must be given back unchanged. */
const opaque = Type.Optional(AnyObject);

const TextPart = Strict({ type: Type.Literal('text'), text: Type.String(), opaque });
/** `data` is base64. */
export const ImagePart = Strict({ type: Type.Literal('image'), mediaType: Type.String(), data: Type.String() });
const ReasoningPart = Strict({ type: Type.Literal('reasoning'), text: Type.String(), opaque });

/** `input` is the text that the model wrote. It may be cut off, or not be JSON at all. */
export const ToolCallPart = Strict({
  type: Type.Literal('tool-call'),
  id: Type.String(),
  name: Type.String(),
  input: Type.String(),
  opaque,
});
export type ToolCallPart = Static<typeof ToolCallPart>;

export const ToolResultPart = Strict({
  type: Type.Literal('tool-result'),
  id: Type.String(),
  name: Type.String(),
  content: Type.Array(Tagged('type', [TextPart, ImagePart])),
  isError: Type.Optional(Type.Boolean()),
});
export type ToolResultPart = Static<typeof ToolResultPart>;

export const Part = Tagged('type', [TextPart, ImagePart, ReasoningPart, ToolCallPart, ToolResultPart]);
export type Part = Static<typeof Part>;

export const Message = Strict({ role: Choice(['user', 'assistant', 'tool']), content: Type.Array(Part) });
export type Message = Static<typeof Message>;

export const GenerateArgs = Strict({
  /** It may be left out if the tenant has only one. */
  model: Type.Optional(Name),
  system: Type.Optional(Type.String()),
  /** Short for one message from the user. */
  prompt: Type.Optional(Type.String()),
  messages: Type.Optional(Type.Array(Message)),
  tools: Type.Optional(
    Type.Array(Strict({ name: Type.String(), description: Type.Optional(Type.String()), input: AnyObject })),
  ),
  /** Asks for JSON that fits this schema. */
  schema: Type.Optional(AnyObject),
  maxOutputTokens: Type.Optional(Type.Integer({ minimum: 1 })),
  temperature: Type.Optional(Type.Number({ minimum: 0, maximum: 2 })),
});
export type GenerateArgs = Static<typeof GenerateArgs>;

export const Generation = Strict({
  model: Name,
  content: Type.Array(Part),
  /** The text parts, joined. */
  text: Type.String(),
  /** If a schema was given and the text is JSON. Whether it fits is for the caller to check. */
  object: Type.Optional(AnyJson),
  finish: Choice(['stop', 'tool-calls', 'length', 'filtered', 'other']),
  usage: Strict({
    input: Count,
    output: Count,
    cached: Type.Optional(Count),
    estimated: Type.Optional(Type.Literal(true)),
  }),
});
export type Generation = Static<typeof Generation>;

/** The result of a model call that failed after its provider had answered. */
export const ModelFailure = Strict({
  status: Count,
  retryAfterMs: Type.Optional(Count),
  /** The provider said that the input does not fit its context. */
  tooLong: Type.Optional(Type.Literal(true)),
});
export type ModelFailure = Static<typeof ModelFailure>;

export const EmbedArgs = Strict({ model: Name, texts: Type.Array(Type.String(), { minItems: 1, maxItems: 100 }) });
export type EmbedArgs = Static<typeof EmbedArgs>;

export const Embeddings = Strict({ model: Name, vectors: Type.Array(Type.Array(Type.Number())) });
export type Embeddings = Static<typeof Embeddings>;

/** What may be known of a model by those who call it. It holds no address and no key. */
export const ModelCard = Strict({
  name: Name,
  local: Type.Boolean(),
  price: Type.Optional(Strict({ input: Type.Number(), output: Type.Number() })),
  fallback: Type.Array(Name),
  contextTokens: Count,
  maxOutputTokens: Count,
  health: Choice(['unknown', 'healthy', 'failing']),
});
export type ModelCard = Static<typeof ModelCard>;

const BYTES_PER_TOKEN = 4;
const IMAGE_TOKENS = 1600;

/** A guess that needs no tokenizer, for fitting a context. Reservations use a worst case instead. */
export function estimateTokens(value: unknown): number {
  if (typeof value === 'string') return Math.ceil(Buffer.byteLength(value) / BYTES_PER_TOKEN);
  if (typeof value !== 'object' || value === null) return value === undefined ? 0 : 1;
  if ('type' in value && value.type === 'image' && 'data' in value) return IMAGE_TOKENS;
  return Object.values(value).reduce((sum: number, member) => sum + estimateTokens(member), 2);
}

/** The payload has the value behind each placeholder in a parked call. */
export const modelEvents = [Event('effect.masked', { runId: Id, effectId: Id, payloadHash: Sha256 })] as const;
