// Ollama's own API, behind the SDK's interface for providers. Its OpenAI-compatible one cannot set the size of the
// context, and silently cuts the start off any prompt that does not fit, which is where the instructions are.
import { randomBytes } from 'node:crypto';
import type { LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import Type, { type Static } from 'typebox';
import { AnyObject, Count } from '#contracts/shapes';
import { parse } from '#contracts/validate';
import type { Endpoint } from './describe.ts';
import type { Adapter } from './protocols.ts';
import { offProtocol } from './refusal.ts';

const Text = Type.Optional(Type.String());
const Call = Type.Object({
  id: Text,
  function: Type.Object({ name: Type.String(), arguments: Type.Union([AnyObject, Type.Null()]) }),
});
const Chunk = Type.Object({
  error: Text,
  message: Type.Optional(Type.Object({ content: Text, thinking: Text, tool_calls: Type.Optional(Type.Array(Call)) })),
  done: Type.Optional(Type.Boolean()),
  done_reason: Text,
  prompt_eval_count: Type.Optional(Count),
  eval_count: Type.Optional(Count),
});
const Embedded = Type.Object({
  embeddings: Type.Array(Type.Array(Type.Number())),
  prompt_eval_count: Type.Optional(Count),
});

export function ollamaAdapter({ model, contextTokens }: Endpoint, baseUrl: string, post: typeof fetch): Adapter {
  const send = (path: string, body: object, signal?: AbortSignal): Promise<Response> =>
    post(baseUrl + path, { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body), signal });
  return {
    async stream({ prompt, tools = [], responseFormat, maxOutputTokens, temperature, abortSignal }) {
      const request = {
        model,
        messages: prompt.flatMap(messagesOf),
        tools: tools.flatMap((tool) => {
          if (tool.type !== 'function') return [];
          const { name, description, inputSchema: parameters } = tool;
          return { type: 'function', function: { name, description, parameters } };
        }),
        format: responseFormat?.type === 'json' ? responseFormat.schema : undefined,
        options: { num_ctx: contextTokens, num_predict: maxOutputTokens, temperature },
        stream: true,
        truncate: false,
        shift: false,
      };
      return eventsOf((await send('/api/chat', request, abortSignal)).body as ReadableStream<Uint8Array>);
    },

    async embed({ values, abortSignal }) {
      const response = await send('/api/embed', { model, input: values }, abortSignal);
      const { embeddings, prompt_eval_count: tokens = 0 } = read(Embedded, await response.text());
      return { embeddings, usage: { tokens }, warnings: [] };
    },
  };
}

function read<Shape extends typeof Chunk | typeof Embedded>(shape: Shape, json: string): Static<Shape> {
  try {
    return parse(shape, JSON.parse(json));
  } catch {
    throw offProtocol();
  }
}

function messagesOf({ role, content }: LanguageModelV3Message): object[] {
  if (role === 'system') return [{ role, content }];
  if (role === 'tool') {
    return content.flatMap((part) =>
      part.type === 'tool-result' && 'value' in part.output
        ? { role, content: part.output.value, tool_name: part.toolName, tool_call_id: part.toolCallId }
        : [],
    );
  }
  const all = (type: string): string[] =>
    content.flatMap((part) => (part.type === type && 'text' in part ? part.text : []));
  return [
    {
      role,
      content: all('text').join('\n'),
      thinking: all('reasoning').join('') || undefined,
      images: content.flatMap((part) => (part.type === 'file' ? [part.data] : [])),
      tool_calls: content.flatMap((part) =>
        part.type === 'tool-call'
          ? { id: part.toolCallId, function: { name: part.toolName, arguments: part.input } }
          : [],
      ),
    },
  ];
}

async function* eventsOf(body: ReadableStream<Uint8Array>): AsyncGenerator<LanguageModelV3StreamPart> {
  const decoder = new TextDecoder();
  let unread = '';
  for await (const bytes of body) {
    const lines = decoder.decode(bytes, { stream: true }).split('\n');
    lines[0] = unread + lines[0];
    unread = lines.pop() as string;
    for (const line of lines) if (line.trim()) yield* eventsIn(read(Chunk, line));
  }
  if (unread.trim()) yield* eventsIn(read(Chunk, unread));
}

function* eventsIn(chunk: Static<typeof Chunk>): Generator<LanguageModelV3StreamPart> {
  const { error, message: { thinking, content, tool_calls: calls = [] } = {}, done, done_reason: raw = 'stop' } = chunk;
  if (error) yield { type: 'error', error: { message: error } };
  if (thinking) yield { type: 'reasoning-delta', id: '', delta: thinking };
  if (content) yield { type: 'text-delta', id: '', delta: content };
  for (const { id = `call_${randomBytes(8).toString('hex')}`, function: call } of calls) {
    yield { type: 'tool-call', toolCallId: id, toolName: call.name, input: JSON.stringify(call.arguments ?? {}) };
  }
  if (!done) return;
  const usage = {
    inputTokens: { total: chunk.prompt_eval_count, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: chunk.eval_count, text: undefined, reasoning: undefined },
  };
  yield { type: 'finish', usage, finishReason: { unified: raw === 'stop' || raw === 'length' ? raw : 'other', raw } };
}
