// The `models` of a tenant file. Together they are the built-in connector `model`.
import Type, { type Static } from 'typebox';
import { Mask } from '../masking.ts';
import { AnyObject, Choice, Dictionary, Duration, Form, Label, Name, Strict } from '../shapes.ts';
import { Price } from '../tariffs.ts';
import { credentials, SECRET_REFERENCE, Url } from './endpoint.ts';
import { Overrides } from './tool-settings.ts';

export const modelLimits = {
  models: 100,
  defaultTimeoutMs: 10 * 60_000,
  /** Of a refusal's body. The rest is not read. */
  refusalBytes: 64 * 1024,
  /** A stream spends some hundred bytes on each token. */
  answerBytes: 64 * 1024 * 1024,
} as const;

const Tokens = Type.Integer({ minimum: 1, maximum: 100_000_000 });

export const Model = Strict({
  protocol: Choice(['openai', 'anthropic', 'gemini', 'ollama']),
  baseUrl: Type.Optional(Url),
  model: Label,
  apiKey: Type.Optional(Form(`^${SECRET_REFERENCE.source}$`, 'a secret, as ${secret:NAME}')),
  headers: credentials.headers,
  /** Merged into each request's body, in the provider's own words. A null takes a field out. */
  options: Type.Optional(AnyObject),
  /** What an OpenAI-compatible provider calls the output cap. */
  capField: Type.Optional(Choice(['max_tokens', 'max_completion_tokens'])),
  /** For a million tokens. */
  price: Type.Optional(Price),
  /** The models to try, in order, when this one fails. */
  fallback: Type.Optional(Type.Array(Name, { maxItems: 8 })),
  /** What is sent to it stays on the tenant's own machines. */
  local: Type.Optional(Type.Boolean()),
  /** It searches the web by itself, so its answers taint a run. */
  browses: Type.Optional(Type.Boolean()),
  contextTokens: Type.Optional(Tokens),
  maxOutputTokens: Type.Optional(Tokens),
  /** The most that one image can count for. */
  imageTokens: Type.Optional(Tokens),
  timeout: Type.Optional(Duration),
});
export type Model = Static<typeof Model>;

export const Models = Dictionary(Name, Model, modelLimits.models);
export type Models = Static<typeof Models>;

/** Nobody writes this. It is made from the `models` and the `mask` of a file and of its template. */
export const ModelConnector = Strict({
  kind: Type.Literal('model'),
  models: Models,
  masks: Type.Array(Mask),
  tools: Overrides,
});
export type ModelConnector = Static<typeof ModelConnector>;

const BASE_URLS: Record<Model['protocol'], string> = {
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta',
  ollama: 'http://127.0.0.1:11434',
};

/** A loopback address proves nothing, since a proxy has one too. Ollama's own relayed models have `cloud` in their tag. */
const OWN_OLLAMA = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$)/;

export type FilledModel = Model &
  Required<Pick<Model, 'baseUrl' | 'fallback' | 'local' | 'contextTokens' | 'maxOutputTokens' | 'imageTokens'>>;

export function withModelDefaults(model: Model): FilledModel {
  const isOllama = model.protocol === 'ollama';
  // Ollama sets memory aside for the whole of its context.
  const { baseUrl = BASE_URLS[model.protocol], contextTokens = isOllama ? 16_384 : 128_000 } = model;
  return {
    fallback: [],
    local: isOllama && OWN_OLLAMA.test(baseUrl) && !/[:-]cloud$/i.test(model.model),
    maxOutputTokens: Math.min(4096, Math.ceil(contextTokens / 4)),
    imageTokens: 6000,
    ...model,
    baseUrl,
    contextTokens,
  };
}
