// What differs between providers. Each library is loaded when a model first needs it.
import type { EmbeddingModelV3, LanguageModelV3 } from '@ai-sdk/provider';
import type { Model } from '#contracts/connectors/model';
import type { Endpoint } from './describe.ts';

export interface Adapter {
  language: Pick<LanguageModelV3, 'doStream'>;
  embedding?: Pick<EmbeddingModelV3, 'doEmbed'>;
}

/** The libraries never hold a key. Without this one they would look for the operator's in the environment. */
const apiKey = 'none';

interface Protocol {
  keyHeader(key: string): Record<string, string>;
  /** The mistake of giving a whole endpoint as the base. */
  addedToUrl: RegExp;
  /** What `options` may not set: what is asked, and what bounds its cost. */
  ownFields: string[];
  /** Whether a tool's result can hold an image. If not, the image follows as the user's. */
  imagesInResults: boolean;
  open(endpoint: Endpoint, baseURL: string, fetch: typeof globalThis.fetch): Promise<Adapter>;
}

const bearer = (key: string): Record<string, string> => ({ authorization: `Bearer ${key}` });

const openai: Protocol = {
  keyHeader: bearer,
  addedToUrl: /\/(chat\/completions|embeddings)\/?(?=\?|$)/,
  ownFields: ['model', 'messages', 'input', 'tools', 'stream', 'n', 'max_tokens', 'max_completion_tokens'],
  imagesInResults: false,
  async open({ model, capField }, baseURL, fetch) {
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    // OpenAI's newer models refuse the old name, and many other providers ignore the new one.
    const isOpenAi = /(^|\.)(openai\.com|openai\.azure\.com)$/.test(new URL(baseURL).hostname);
    const cap = capField ?? (isOpenAi ? 'max_completion_tokens' : 'max_tokens');
    const provider = createOpenAICompatible({
      name: 'google',
      baseURL,
      fetch,
      includeUsage: true,
      supportsStructuredOutputs: true,
      transformRequestBody: ({ max_tokens, response_format: format, ...body }) => ({
        ...body,
        [cap]: max_tokens,
        // Strict mode refuses any schema that has an optional property.
        response_format: format && { ...format, json_schema: { ...format.json_schema, strict: false } },
      }),
    });
    return { language: provider.chatModel(model), embedding: provider.embeddingModel(model) };
  },
};

const anthropic: Protocol = {
  keyHeader: (key) => ({ 'x-api-key': key }),
  addedToUrl: /\/messages\/?(?=\?|$)/,
  ownFields: ['model', 'messages', 'system', 'tools', 'mcp_servers', 'stream', 'max_tokens'],
  imagesInResults: true,
  async open({ model }, baseURL, fetch) {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return { language: createAnthropic({ baseURL, apiKey, fetch })(model) };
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
  imagesInResults: true,
  async open({ model }, baseURL, fetch) {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    const provider = createGoogleGenerativeAI({ baseURL, apiKey, fetch });
    return { language: provider(model), embedding: provider.embeddingModel(model.replace(/^models\//, '')) };
  },
};

const ollama: Protocol = {
  ...openai,
  open: (endpoint, baseURL, fetch) => openai.open(endpoint, `${baseURL}/v1`, fetch),
};

export const protocols: Record<Model['protocol'], Protocol> = { openai, anthropic, gemini, ollama };
