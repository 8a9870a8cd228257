import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * The real system behind a connector. It logs every call, and answers with the arguments it was sent until a test
 * sets `answer`, which returns `{status?, body?, raw?}` or nothing.
 */
export async function startUpstream() {
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const url = new URL(request.url, 'http://upstream');
    const args = raw ? JSON.parse(raw) : Object.fromEntries(url.searchParams);
    const call = { path: url.pathname, key: request.headers['idempotency-key'], headers: request.headers, raw, args };
    upstream.calls.push(call);
    const {
      status = 200,
      body = args,
      raw: answer = JSON.stringify(body),
    } = (await upstream.answer(call, response)) ?? {};
    response.writeHead(status, { 'content-type': 'application/json' }).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const upstream = {
    url: `http://127.0.0.1:${server.address().port}`,
    calls: [],
    answer: async (_call, _response) => undefined,
    /** Keeps every call waiting until the returned function is called, with what to answer. */
    hold() {
      let release;
      const held = new Promise((resolve) => {
        release = resolve;
      });
      upstream.answer = () => held;
      return release;
    },
    close() {
      server.close().closeAllConnections();
    },
  };
  onTestFinished(upstream.close);
  return upstream;
}
