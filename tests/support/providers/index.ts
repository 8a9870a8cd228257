// A model provider on loopback that says what a script tells it to. It speaks one wire format, and refuses what the
// real API refuses. It needs no test runner, so benchmarks use it too.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from './anthropic.ts';
import { gemini } from './gemini.ts';
import { ollama } from './ollama.ts';
import { openai } from './openai.ts';
import { Refused } from './rules.ts';

const formats = { openai, anthropic, gemini, ollama };
export const protocols = Object.keys(formats);

/**
 * `script(request)` gives a reply, or a promise of one. A list of replies is played in order, and its last repeats.
 *
 * A request has `kind` (generate or embed), `model`, `system`, `messages`, `last` (the last of them), `turn` (how many are
 * the assistant's), `tools` (`{name, description, input}`), `schema`, `maxOutputTokens`, `texts`, `headers`, `body` (as
 * sent), `index`, and `closed`, which resolves to whether the reply was cut off. A message is `{role, text, images}`,
 * with `calls` and `reasoning` if it is the assistant's, and `id`, `name` and `isError` if it is one tool's result.
 *
 * A reply is a string, or has any of:
 * - `text`: a string, or a list of chunks, in which a number waits that many ms and a promise waits for itself
 * - `json`, `reasoning`, `calls` (`{name, input, id?}`, where a string `input` is sent as it is), `vectors`
 * - `finish: 'length'`, `usage: {input, output, cached?}` or `false` for none, `delayMs`
 * - `end`: `drop` the connection, `hang`, `close` the stream early, or send an `error` in it, once the text is out
 * - `status`, with `headers` and `message`; or `tooLong: true`
 * - Anthropic's `redacted: true`, Gemini's `retryDelay`, and for OpenAI `deltas`, which are sent first as they are
 */
export async function startProvider(script = 'Done.', { protocol = 'openai', key, record = true } = {}) {
  const format = formats[protocol];
  let count = 0;

  async function serve(incoming, response) {
    const { url, headers } = incoming;
    const body = await json(incoming);
    if (key && format.keyOf(headers) !== key) throw new Refused('The API key is not valid.', 401);
    const request = { url, headers, body, messages: [], tools: [], ...format.read(url, body, headers), index: count++ };
    request.last = request.messages.at(-1);
    request.turn = request.messages.filter(({ role }) => role === 'assistant').length;
    request.closed = new Promise((resolve) => response.on('close', () => resolve(!response.writableFinished)));
    if (record) provider.requests.push(request);

    const reply = await replyTo(request, provider.script);
    if (reply.delayMs) await sleep(reply.delayMs);
    if (reply.tooLong) throw new Refused(format.tooLong, 400, { scripted: true });
    if (reply.status) throw new Refused(reply.message ?? 'Not now.', reply.status, { ...reply, scripted: true });
    if (request.kind === 'embed') {
      const vectors = reply.vectors ?? request.texts.map(vectorOf);
      response.setHeader('content-type', 'application/json');
      return response.end(JSON.stringify(format.embeddings(vectors, reply.usage, request)));
    }
    await stream(response, format.stream(reply, request), reply, format.contentType);
  }

  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (!error.scripted) provider.refused.push(error.message);
      if (response.headersSent) return response.destroy();
      const { status = 500, headers } = error;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify(format.error(status, error.message, error)));
    }),
  );
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  server.keepAliveTimeout = 60_000;

  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = {
    url,
    script,
    requests: [],
    /** Why it turned requests down unasked: a broken rule of the format, or a script that threw. */
    refused: [],
    /** An entry for a tenant file's `models`. */
    model: (more) => ({ protocol, baseUrl: url + format.base, model: format.model, ...more }),
    close: () => void server.close().closeAllConnections(),
  };
  return provider;
}

async function replyTo(request, script) {
  const step = Array.isArray(script) ? script[Math.min(request.index, script.length - 1)] : script;
  const given = (await (typeof step === 'function' ? step(request) : step)) ?? {};
  const reply = typeof given === 'string' ? { text: given } : given;
  const calls = (reply.calls ?? []).map(({ id, name, input = {} }, at) => ({
    id: id ?? `call_${request.turn}_${at}`,
    name,
    input: typeof input === 'string' ? input : JSON.stringify(input),
  }));
  const text = [reply.json === undefined ? (reply.text ?? []) : JSON.stringify(reply.json)].flat();
  return { usage: { input: 100, output: 10 }, ...reply, text, calls };
}

async function stream(response, frames, { text, end }, contentType = 'text/event-stream') {
  response.writeHead(200, { 'content-type': contentType }).write(frames.start());
  for (const chunk of text) {
    if (typeof chunk === 'string') response.write(frames.text(chunk));
    else await (typeof chunk === 'number' ? sleep(chunk) : chunk);
  }
  if (end === 'drop') response.write('\n', () => response.destroy());
  else if (end !== 'hang') response.end(end === 'close' ? '' : end === 'error' ? frames.error() : frames.end());
}

/** Texts that share words point the same way. */
export function vectorOf(text) {
  const vector = Array(64).fill(0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]) {
    vector[[...word].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 65_521, 7) % 64] += 1;
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}
