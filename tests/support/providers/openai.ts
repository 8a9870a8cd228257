// OpenAI's Chat Completions and Embeddings.
import { conversationOf, data, demand, halves } from './rules.ts';

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;

function messageOf({ role, content, tool_calls: calls, tool_call_id: id, reasoning_content: reasoning }, at) {
  demand(['user', 'assistant', 'tool'].includes(role), `messages[${at}].role is not valid`);
  demand(calls?.length !== 0, `messages[${at}].tool_calls: empty array`);
  demand(calls || content?.length > 0, `messages[${at}].content is empty`);
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  const urls = parts.filter(({ type }) => type === 'image_url').map((part) => part.image_url.url);
  demand(role === 'user' || urls.length === 0, "Image URLs are only allowed for messages with role 'user'");
  return {
    role,
    id,
    reasoning,
    text: parts.flatMap(({ text }) => text ?? []).join('\n'),
    images: urls.map((url) => /^data:(?<mediaType>[^;]+);base64,(?<data>.+)$/.exec(url).groups),
    calls: calls?.map(({ id: callId, function: { name, arguments: input } }) => {
      demand(NAME.test(name), `messages[${at}].tool_calls: the name does not match ${NAME}`);
      demand(callId.length <= 40, `messages[${at}].tool_calls: the id is too long`);
      return { id: callId, name, input: JSON.parse(input) };
    }),
  };
}

export const openai = {
  base: '/v1',
  model: 'scripted',
  keyOf: ({ authorization }) => authorization?.replace('Bearer ', ''),
  tooLong: "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
  error: (status, message) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: null },
  }),

  read(url, body) {
    const { model, input, messages: all, tools, response_format: format } = body;
    const path = url.split('?')[0];
    if (path === '/v1/embeddings') {
      demand(input.length > 0 && input.every(Boolean), "'$.input' is invalid");
      return { kind: 'embed', model, texts: input };
    }
    demand(path === '/v1/chat/completions', `Invalid URL (POST ${url})`, 404);
    demand(body.stream === true, 'this server only streams');
    demand('max_tokens' in body !== 'max_completion_tokens' in body, 'exactly one output cap must be set');
    demand(tools?.length !== 0, "Invalid 'tools': empty array");
    demand(!format?.json_schema?.strict, 'a strict schema must require every property');
    const { system, messages } = conversationOf(all, messageOf, "Invalid 'messages': empty array");
    return {
      kind: 'generate',
      model,
      system,
      messages,
      tools: (tools ?? []).map(({ function: { name, description, parameters } }) => {
        demand(NAME.test(name), `tools: the name ${name} does not match ${NAME}`);
        demand(parameters.type === 'object', `tools: the schema of ${name} must be of type object`);
        demand(parameters.properties, `tools: the schema of ${name} is missing properties`);
        demand(!(parameters.oneOf ?? parameters.allOf ?? parameters.anyOf), `tools: ${name} has a choice at the top`);
        return { name, description, input: parameters };
      }),
      schema: format?.json_schema.schema,
      maxOutputTokens: body.max_tokens ?? body.max_completion_tokens,
    };
  },

  stream({ reasoning, deltas = [], calls, finish, usage }, { model, body }) {
    const chunk = (more) => data({ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model, ...more });
    const delta = (change, reason = null) => chunk({ choices: [{ index: 0, delta: change, finish_reason: reason }] });
    const callOf = ({ id, name, input }, index) => [
      delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(input).map((half) => delta({ tool_calls: [{ index, function: { arguments: half } }] })),
    ];
    const counts = {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
    };
    return {
      start: () =>
        delta({ role: 'assistant', content: '', reasoning_content: reasoning }) +
        deltas.map((change) => delta(change)).join(''),
      text: (content) => delta({ content }),
      error: () => data(openai.error(500, 'The server had an error.')),
      end: () =>
        [
          ...calls.flatMap(callOf),
          delta({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
          usage && body.stream_options?.include_usage ? chunk({ choices: [], usage: counts }) : '',
          'data: [DONE]\n\n',
        ].join(''),
    };
  },

  embeddings: (vectors, usage, { model }) => ({
    object: 'list',
    model,
    data: vectors.map((embedding, index) => ({ object: 'embedding', index, embedding })),
    usage: usage ? { prompt_tokens: usage.input, total_tokens: usage.input } : undefined,
  }),
};
