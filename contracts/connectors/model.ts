// The `models` of a tenant file. Together they are the built-in connector `model`.
import Type, { type Static } from 'typebox';
import { Choice, Dictionary, Duration, Label, Name, Strict } from '../shapes.ts';
import { Url } from './endpoint.ts';
import { Overrides } from './tool-settings.ts';

const PerMillion = Type.Number({ minimum: 0 });
const Tokens = Type.Integer({ minimum: 1, maximum: 100_000_000 });

export const Model = Strict({
  protocol: Choice(['openai', 'anthropic', 'gemini', 'ollama']),
  baseUrl: Type.Optional(Url),
  model: Label,
  apiKey: Type.Optional(Type.String({ maxLength: 8192 })),
  /** For a million tokens. */
  price: Type.Optional(Strict({ input: PerMillion, output: Type.Optional(PerMillion) })),
  /** The models to try, in order, when this one fails. */
  fallback: Type.Optional(Type.Array(Name, { maxItems: 8 })),
  /** What is sent to it stays on the tenant's own machines. */
  local: Type.Optional(Type.Boolean()),
  contextTokens: Type.Optional(Tokens),
  maxOutputTokens: Type.Optional(Tokens),
  timeout: Type.Optional(Duration),
});
export type Model = Static<typeof Model>;

export const Models = Dictionary(Name, Model, 100);

/** Nobody writes this. It is made from a file's `models`. */
export const ModelConnector = Strict({ kind: Type.Literal('model'), models: Models, tools: Overrides });
export type ModelConnector = Static<typeof ModelConnector>;
