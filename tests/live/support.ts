import { once } from 'node:events';
import { get } from 'node:http';
import { createParser } from 'eventsource-parser';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';

const PATIENCE = { timeout: 10_000, interval: 10 };

/** Waits until `look` gives something, and gives that. */
export async function eventually(look) {
  let found;
  await expect.poll(async () => (found = await look()), PATIENCE).toBeTruthy();
  return found;
}

/** A bare socket, until the end of the test. With a token, it has authenticated as a browser would. */
export async function socketOf(server, token, options) {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}/ws`, options);
  onTestFinished(() => socket.terminate());
  const texts = [];
  const heard = [];
  const waiting = new Map();
  socket.on('message', (data) => {
    texts.push(`${data}`);
    heard.push(JSON.parse(data));
    waiting.get(heard.at(-1).id)?.(heard.at(-1));
  });
  const closed = new Promise((resolve) => socket.on('close', (code, why) => resolve({ code, reason: `${why}` })));
  await once(socket, 'open');

  let lastId = 0;
  const client = {
    socket,
    texts,
    heard,
    closed,
    call(method, params) {
      const id = `call-${++lastId}`;
      socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }));
      return new Promise((resolve) => waiting.set(id, resolve));
    },
    /** Sends text as it is, and gives the next message. */
    async say(text) {
      socket.send(text);
      return JSON.parse((await once(socket, 'message'))[0]);
    },
    notices: (method) => heard.filter((message) => message.method === method).map(({ params }) => params),
    changes: () => client.notices('event').flatMap(({ data }) => data.changes ?? []),
  };
  if (token) expect(await client.call('authenticate', { token })).toHaveProperty('result');
  return client;
}

/** Server-sent events, gathered as they come, until `stop` or the end of the test. */
export async function streamOf(server, token, path, headers) {
  const request = get(server.url + path, { agent: false, headers: { authorization: `Bearer ${token}`, ...headers } });
  const stop = () => request.destroy();
  onTestFinished(stop);
  const [response] = await once(request, 'response');
  const events = [];
  const parser = createParser({ onEvent: ({ id, event, data }) => events.push({ id, event, data: JSON.parse(data) }) });
  response
    .setEncoding('utf8')
    .on('data', parser.feed)
    .on('error', () => {});
  const ended = new Promise((resolve) => response.on('close', resolve));
  const changes = () => events.flatMap(({ data }) => data.changes ?? []);
  return { status: response.statusCode, events, changes, ended, stop };
}
