// What differs between providers. Each library is loaded when a model first needs it. The SDK is used at its providers'
// own layer, which retries nothing, downloads nothing and leaves a tool call's arguments as the model wrote them.
import type { EmbeddingModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { Model } from '#contracts/connectors/model';
import type { Endpoint } from './describe.ts';
import { ollamaAdapter } from './ollama.ts';

export interface Adapter {
  stream(options: LanguageModelV3CallOptions): Promise<AsyncIterable<LanguageModelV3StreamPart>>;
  embed?: EmbeddingModelV3['doEmbed'];
}

export interface Protocol {
  keyHeader(key: string): Record<string, string>;
  /** The mistake of giving a whole endpoint as the base. */
  addedToUrl: RegExp;
  /** What `options` may not set: what is asked, what bounds its cost, and what would act outside the gate. */
  ownFields: string[];
  callId: RegExp;
  /** Whether a tool's result can hold an image. If not, the image follows as the user's. */
  imagesInResults: boolean;
  open(endpoint: Endpoint, baseURL: string, fetch: typeof globalThis.fetch): Promise<Adapter>;
}

/** The libraries never hold a key. Without this one they would look for the operator's in the environment. */
const apiKey = 'none';

const bearer = (key: string): Record<string, string> => ({ authorization: `Bearer ${key}` });

const openai: Protocol = {
  keyHeader: bearer,
  addedToUrl: /\/(chat\/completions|embeddings)\/?(?=\?|$)/,
  ownFields: ['model', 'messages', 'input', 'tools', 'stream', 'n', 'max_tokens', 'max_completion_tokens'],
  callId: /^.{1,40}$/,
  imagesInResults: false,
  open: async (...settings) => (await import('./openai.ts')).openAiAdapter(...settings),
};

const anthropic: Protocol = {
  keyHeader: (key) => ({ 'x-api-key': key }),
  addedToUrl: /\/messages\/?(?=\?|$)/,
  ownFields: ['model', 'messages', 'system', 'tools', 'mcp_servers', 'stream', 'max_tokens'],
  callId: /^[\w-]{1,64}$/,
  imagesInResults: true,
  async open({ model }, baseURL, fetch) {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    const language = createAnthropic({ baseURL, apiKey, fetch })(model);
    return { stream: async (options) => (await language.doStream(options)).stream };
  },
};

const gemini: Protocol = {
  keyHeader: (key) => ({ 'x-goog-api-key': key }),
  addedToUrl: /\/models(\/.*)?$/,
  ownFields: [
    'contents',
    'systemInstruction',
    'tools',
    'generation_config',
    'generationConfig.maxOutputTokens',
    'generationConfig.candidateCount',
  ],
  callId: /^.{1,64}$/,
  imagesInResults: true,
  async open({ model }, baseURL, fetch) {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    const provider = createGoogleGenerativeAI({ baseURL, apiKey, fetch });
    const [language, embedding] = [provider(model), provider.embeddingModel(model.replace(/^models\//, ''))];
    return {
      stream: async (options) => (await language.doStream(options)).stream,
      embed: (options) => embedding.doEmbed(options),
    };
  },
};

const ollama: Protocol = {
  keyHeader: bearer,
  addedToUrl: /\/(v1|api)(\/(chat|embed|chat\/completions))?\/?(?=\?|$)/,
  ownFields: ['model', 'messages', 'input', 'tools', 'stream', 'options.num_predict', 'options.num_ctx'],
  callId: /^.{1,64}$/,
  imagesInResults: false,
  open: async (...settings) => ollamaAdapter(...settings),
};

export const protocols: Record<Model['protocol'], Protocol> = { openai, anthropic, gemini, ollama };
