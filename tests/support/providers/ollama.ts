// Ollama's own /api/chat and /api/embed. The real one accepts more: with no context size, or with truncation left on,
// it silently drops the start of a long prompt. Here that is refused.
import { conversationOf, demand } from './rules.ts';

const line = (value) => `${JSON.stringify(value)}\n`;

function messageOf({ role, content, thinking: reasoning, images = [], tool_calls: calls, tool_call_id: id }) {
  demand(typeof content === 'string', 'json: cannot unmarshal into Go struct field ChatRequest.messages.content');
  demand(
    images.every((image) => /^[A-Za-z0-9+/=]+$/.test(image)),
    'illegal base64 data',
  );
  return {
    role,
    id,
    reasoning,
    text: content,
    images: images.map((data) => ({ data })),
    calls: calls?.map(({ id: callId, function: { name, arguments: input } }) => {
      demand(input?.constructor === Object, "Value looks like object, but can't find closing '}' symbol");
      return { id: callId, name, input };
    }),
  };
}

export const ollama = {
  base: '',
  model: 'scripted:1b',
  contentType: 'application/x-ndjson',
  keyOf: ({ authorization }) => authorization?.replace('Bearer ', ''),
  tooLong: 'the input length exceeds the context length',
  error: (_status, error) => ({ error }),

  read(url, { model, input, messages: all, tools = [], format, options, truncate }) {
    const path = url.split('?')[0];
    if (path === '/api/embed') return { kind: 'embed', model, texts: input };
    demand(path === '/api/chat', '404 page not found', 404);
    demand(options.num_predict >= 1, 'an output cap must be set');
    demand(options.num_ctx >= 1 && truncate === false, 'the prompt could be silently cut');
    const { system, messages } = conversationOf(all, messageOf, 'with no messages, a model is only loaded');
    return {
      kind: 'generate',
      model,
      system,
      messages,
      tools: tools.map(({ function: { name, description, parameters } }) => ({ name, description, input: parameters })),
      schema: format,
      maxOutputTokens: options.num_predict,
    };
  },

  stream({ reasoning, calls, finish = 'stop', usage }, { model }) {
    const chunk = (said, more) =>
      line({ model, message: { role: 'assistant', content: '', ...said }, done: false, ...more });
    const callOf = ({ name, input }, index) =>
      chunk({ tool_calls: [{ function: { index, name, arguments: JSON.parse(input) } }] });
    const ending = { done: true, done_reason: finish, prompt_eval_count: usage.input, eval_count: usage.output };
    return {
      start: () => (reasoning ? chunk({ thinking: reasoning }) : ''),
      text: (content) => chunk({ content }),
      error: () => line({ error: 'an error was encountered while running the model' }),
      end: () => calls.map(callOf).join('') + chunk({}, ending),
    };
  },

  embeddings: (embeddings, usage, { model }) => ({ model, embeddings, prompt_eval_count: usage.input }),
};
