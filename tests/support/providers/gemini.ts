// Gemini's streamGenerateContent, embedContent and batchEmbedContents.
import { data, demand, demandAnswers, demandOnly, signatureOf } from './rules.ts';

const NAME = /^[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}$/;
/** What Google says to send with a call that another model made. */
const FOREIGN = 'skip_thought_signature_validator';
const STATUSES = { 400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED', 503: 'UNAVAILABLE' };

function said(parts) {
  demand(
    parts.every(({ text }) => text !== ''),
    'Unable to submit request because it must have a text parameter',
  );
  return {
    text: parts.flatMap(({ text, thought }) => (text && !thought ? text : [])).join('\n'),
    images: parts.flatMap(({ inlineData: image }) => (image ? { mediaType: image.mimeType, data: image.data } : [])),
  };
}

function messagesOf({ role, parts }, at) {
  demand(parts.length > 0, `contents[${at}].parts: contents.parts must not be empty`);
  if (role === 'user') {
    const results = parts.flatMap(({ functionResponse }) => functionResponse ?? []);
    if (results.length === 0) return [{ role, ...said(parts) }];
    return results.map(({ id, name, response, parts: more = [] }) => ({
      role: 'tool',
      id,
      name,
      ...said(more),
      text: response.content,
    }));
  }
  demand(role === 'model', 'Please use a valid role: user, model');
  const calling = parts.filter(({ functionCall }) => functionCall);
  const [{ functionCall: first, thoughtSignature: signature } = {}] = calling;
  demand(!first || signature, 'Function call is missing a thought_signature in functionCall parts');
  demand(!first || [FOREIGN, signatureOf(first.name)].includes(signature), 'Corrupted thought signature');
  const calls = calling.map(({ functionCall: { id, name, args: input } }) => {
    demand(NAME.test(name) && input?.constructor === Object, `contents[${at}]: invalid function call`);
    return { id, name, input };
  });
  const reasoning = parts.find(({ thought }) => thought)?.text;
  return [{ role: 'assistant', ...said(parts), calls, reasoning, signed: Boolean(first) && signature !== FOREIGN }];
}

export const gemini = {
  base: '/v1beta',
  model: 'gemini-3-flash',
  keyOf: (headers) => headers['x-goog-api-key'],
  tooLong: 'The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).',
  error: (code, message, { retryDelay } = {}) => ({
    error: {
      code,
      message,
      status: STATUSES[code] ?? 'INTERNAL',
      details: retryDelay && [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }],
    },
  }),

  read(url, body) {
    const [, model, method] = /^\/v1beta\/models\/([^/:]+):(\w+)/.exec(url) ?? [];
    if (method === 'embedContent' || method === 'batchEmbedContents') {
      if (method === 'batchEmbedContents') demandOnly(body, ['requests'], 'the request');
      const texts = (body.requests ?? [body]).map(({ content }) => said(content.parts).text);
      return { kind: 'embed', model, texts };
    }
    demand(method === 'streamGenerateContent' && url.includes('alt=sse'), 'Not found', 404);
    const { contents, systemInstruction, tools = [], generationConfig: config } = body;
    demandOnly(
      body,
      'contents systemInstruction tools toolConfig generationConfig safetySettings'.split(' '),
      'the request',
    );
    demand(config.maxOutputTokens >= 1, 'an output cap must be set');
    const messages = contents.flatMap(messagesOf);
    demand(messages.length > 0, 'contents is not specified');
    demandAnswers(messages);
    return {
      kind: 'generate',
      model,
      system: systemInstruction && said(systemInstruction.parts).text,
      messages,
      tools: (tools[0]?.functionDeclarations ?? []).map(({ name, description, parameters, parametersJsonSchema }) => {
        demand(NAME.test(name), 'Invalid function name. Must start with a letter or an underscore');
        demand(
          !/"(additionalProperties|\$schema|const)":/.test(JSON.stringify(parameters)),
          'Unknown name in parameters',
        );
        return { name, description, input: parameters ?? parametersJsonSchema };
      }),
      schema: config.responseSchema,
      maxOutputTokens: config.maxOutputTokens,
    };
  },

  stream({ reasoning, calls, finish, usage }) {
    const chunk = (parts, finishReason, usageMetadata) =>
      data({ candidates: [{ content: { role: 'model', parts }, finishReason }], usageMetadata });
    const counts = {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      cachedContentTokenCount: usage.cached,
    };
    // Of calls made together, only the first is signed.
    const callOf = ({ name, input }, at) => ({
      functionCall: { name, args: JSON.parse(input) },
      thoughtSignature: at === 0 ? signatureOf(name) : undefined,
    });
    return {
      start: () => (reasoning ? chunk([{ text: reasoning, thought: true }]) : ''),
      text: (text) => chunk([{ text }]),
      error: () => data(gemini.error(503, 'The model is overloaded.')),
      end: () =>
        chunk(
          calls.length > 0 ? calls.map(callOf) : [{ text: '' }],
          finish ? 'MAX_TOKENS' : 'STOP',
          usage ? counts : undefined,
        ),
    };
  },

  embeddings: (vectors, _usage, { body }) =>
    body.requests ? { embeddings: vectors.map((values) => ({ values })) } : { embedding: { values: vectors[0] } },
};
