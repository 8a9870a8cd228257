// OpenAI and its imitators. They disagree on the name of the output cap, and on how reasoning must come back.
import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import { type Json, type JsonObject, valueAt } from '#contracts/json';
import type { Endpoint } from './describe.ts';
import type { Opaque } from './opaque.ts';
import type { Adapter } from './protocols.ts';

/** OpenAI's newer models refuse `max_tokens`, and many other providers ignore the newer name. */
const OPENAI_HOST = /(^|\.)openai(\.azure)?\.com$/;

export function openAiAdapter({ model, capField }: Endpoint, baseURL: string, fetch: typeof globalThis.fetch): Adapter {
  const cap = capField ?? (OPENAI_HOST.test(new URL(baseURL).hostname) ? 'max_completion_tokens' : 'max_tokens');
  const provider = createOpenAICompatible({
    name: 'compatible',
    baseURL,
    fetch,
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor: reasoningFields,
    transformRequestBody: ({ max_tokens, response_format: format, messages, ...body }) => ({
      ...body,
      messages: messages.map(withReasoningAsItCame),
      [cap]: max_tokens,
      // Strict mode refuses any schema that has an optional property.
      response_format: format && { ...format, json_schema: { ...format.json_schema, strict: false } },
    }),
  });
  const [language, embedding] = [provider.chatModel(model), provider.embeddingModel(model)];
  return {
    stream: async (options) => (await language.doStream(options)).stream,
    embed: (options) => embedding.doEmbed(options),
  };
}

/** The library reads `reasoning` as if it were `reasoning_content`, and drops OpenRouter's signed `reasoning_details`. */
const reasoningFields: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const found: Pick<Opaque, 'field' | 'details'> = {};
    return {
      processChunk(chunk) {
        const delta = (valueAt(chunk as Json, 'choices.0.delta') ?? {}) as JsonObject;
        if (delta.reasoning && !delta.reasoning_content) found.field = 'reasoning';
        if (!Array.isArray(delta.reasoning_details)) return;
        found.details ??= [];
        for (const detail of delta.reasoning_details) addDetail(found.details, Object(detail));
      },
      buildMetadata: () => (found.field || found.details?.length ? { reasoning: found } : undefined),
    };
  },
};

/** A block of text arrives in pieces, and its signature with the last. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const key = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  if (!last || last.type !== piece.type || last.index !== piece.index || 'data' in piece) details.push(piece);
  else Object.assign(last, piece, { [key]: `${last[key] ?? ''}${piece[key] ?? ''}` });
}

function withReasoningAsItCame({ opaque, ...message }: JsonObject): object {
  if (!opaque) return message;
  const { field = 'reasoning_content', details } = opaque as Opaque;
  const { reasoning_content: text, ...rest } = message;
  return details?.length ? { ...rest, reasoning_details: details } : { ...rest, [field]: text };
}
