// Anthropic's Messages.
import { data, demand, demandAnswers, demandOnly, halves, signatureOf } from './rules.ts';

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const FIELDS =
  'model messages system max_tokens temperature top_p tools tool_choice stream thinking output_config cache_control';
const ERRORS = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const event = (type, more) => `event: ${type}\n${data({ type, ...more })}`;

function said(blocks, where) {
  const all = (type) => blocks.filter((block) => block.type === type);
  demand(
    all('text').every(({ text }) => text.trim()),
    `${where}: text content blocks must contain non-whitespace text`,
  );
  return {
    text: all('text')
      .map(({ text }) => text)
      .join('\n'),
    images: all('image').map(({ source }) => ({ mediaType: source.media_type, data: source.data })),
  };
}

function messagesOf({ role, content }, at, thinks) {
  const where = `messages.${at}`;
  demand(content.length > 0, `${where}: all messages must have non-empty content`);
  const all = (type) => content.filter((block) => block.type === type);
  if (role === 'user') {
    const results = all('tool_result');
    demand(
      results.every((result, index) => content[index] === result),
      `${where}: tool_result blocks must come first`,
    );
    const answers = results.map(({ tool_use_id: id, content: parts, is_error: isError }) => ({
      role: 'tool',
      id,
      isError,
      ...said(typeof parts === 'string' ? [{ type: 'text', text: parts }] : parts, where),
    }));
    return results.length < content.length ? [...answers, { role, ...said(content, where) }] : answers;
  }
  for (const { thinking, signature } of all('thinking')) {
    demand(signature === signatureOf(thinking), `${where}: Invalid \`signature\` in \`thinking\` block`);
  }
  for (const { data: hidden } of all('redacted_thinking'))
    demand(hidden === signatureOf(), `${where}: Invalid \`data\``);
  const calls = all('tool_use').map(({ id, name, input }) => {
    demand(NAME.test(id) && NAME.test(name), `${where}.tool_use: String should match pattern ${NAME}`);
    demand(input?.constructor === Object, `${where}.tool_use.input: Input should be a valid dictionary`);
    return { id, name, input };
  });
  demand(
    !thinks || calls.length === 0 || content[0].type.endsWith('thinking'),
    `${where}: Expected \`thinking\` first`,
  );
  const redacted = all('redacted_thinking').length > 0;
  return [{ role, ...said(content, where), calls, reasoning: all('thinking')[0]?.thinking, redacted }];
}

export const anthropic = {
  base: '/v1',
  model: 'claude-sonnet-4-5',
  keyOf: (headers) => headers['x-api-key'],
  tooLong: 'prompt is too long: 210000 tokens > 200000 maximum',
  error: (status, message) => ({ type: 'error', error: { type: ERRORS[status] ?? 'api_error', message } }),

  read(url, body, headers) {
    const { model, system, tools = [], max_tokens: maxOutputTokens, thinking } = body;
    demand(url.split('?')[0] === '/v1/messages', 'Not found', 404);
    demand(headers['anthropic-version'], 'anthropic-version: header is required');
    demandOnly(body, FIELDS.split(' '), 'the request');
    demand(body.stream === true, 'this server only streams');
    demand(maxOutputTokens >= 1, 'max_tokens: Field required');
    demand(!(body.temperature > 1), 'temperature: range: 0..1');
    demand(!(thinking?.budget_tokens >= maxOutputTokens), '`max_tokens` must be greater than `thinking.budget_tokens`');
    const messages = body.messages.flatMap((message, at) => messagesOf(message, at, thinking?.type === 'enabled'));
    demand(messages.length > 0, 'messages: at least one message is required');
    demandAnswers(messages);
    const ids = messages.flatMap(({ calls = [] }) => calls.map(({ id }) => id));
    demand(new Set(ids).size === ids.length, '`tool_use` ids must be unique');
    return {
      kind: 'generate',
      model,
      system: system && said(system, 'system').text,
      messages,
      tools: tools.map(({ name, description, input_schema: input }) => {
        demand(NAME.test(name), `tools.name: String should match pattern ${NAME}`);
        demand(input.type === 'object', "tools.input_schema.type: Input should be 'object'");
        demand(!(input.oneOf ?? input.allOf ?? input.anyOf), 'input_schema does not support a choice at the top level');
        return { name, description, input };
      }),
      schema: body.output_config?.format?.schema,
      maxOutputTokens,
    };
  },

  stream({ reasoning, redacted, calls, finish, usage }, { model }) {
    let index = -1;
    let isWriting = false;
    const open = (block) => event('content_block_start', { index: ++index, content_block: block });
    const add = (delta) => event('content_block_delta', { index, delta });
    const close = () => event('content_block_stop', { index });
    const block = (start, deltas = []) => open(start) + deltas.map(add).join('') + close();
    const { input = 0, output = 0, cached = 0 } = usage;
    const counts = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
    const thought = [
      { type: 'thinking_delta', thinking: reasoning },
      { type: 'signature_delta', signature: signatureOf(reasoning) },
    ];
    const callOf = ({ id, name, input: text }) =>
      block(
        { type: 'tool_use', id, name, input: {} },
        halves(text).map((half) => ({ type: 'input_json_delta', partial_json: half })),
      );
    const reason = finish === 'length' ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
    return {
      start: () =>
        [
          event('message_start', { message: { id: 'msg_1', role: 'assistant', model, content: [], usage: counts } }),
          event('ping'),
          reasoning ? block({ type: 'thinking', thinking: '' }, thought) : '',
          redacted ? block({ type: 'redacted_thinking', data: signatureOf() }) : '',
        ].join(''),
      text(text) {
        const start = isWriting ? '' : open({ type: 'text', text: '' });
        isWriting = true;
        return start + add({ type: 'text_delta', text });
      },
      error: () => event('error', anthropic.error(529, 'Overloaded')),
      end: () =>
        [
          isWriting ? close() : '',
          ...calls.map(callOf),
          event('message_delta', { delta: { stop_reason: reason }, usage: { output_tokens: output } }),
          event('message_stop'),
        ].join(''),
    };
  },
};
