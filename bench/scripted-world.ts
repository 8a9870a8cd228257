// A model and a tool on one loopback server, which do as little as they can. A job is answered with so many calls of the
// tool, one at a time, and then with words.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Job {
  request: string;
  /** When each of its model calls arrived. */
  turns: number[];
  /** Its model has begun the last answer. */
  answered: Promise<void>;
  /** For a job that hangs: when its model's stream was closed. */
  closed: Promise<number>;
}

interface Script {
  steps: number;
  /** The last answer is begun, and never ended. */
  hangs?: boolean;
  /** Each model call waits for this. */
  gate?(): Promise<void>;
}

interface Playing extends Script, Pick<Job, 'turns'> {
  answer(): void;
  close(at: number): void;
}

export interface World {
  url: string;
  newJob(script: Script): Job;
  toolCalls(): number;
  close(): void;
}

const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

function reply(response: ServerResponse, isStream: boolean, id: string, isLast: boolean, hangs?: boolean): void {
  const called = { name: 'shop_refund', arguments: `{"order":"${id}","amount":5}` };
  const calls = [{ index: 0, id: `call_${id}`, type: 'function', function: called }];
  const message = isLast ? { role: 'assistant', content: 'Done.' } : { role: 'assistant', tool_calls: calls };
  const finish_reason = isLast ? 'stop' : 'tool_calls';
  const head = { id, model: 'scripted', created: 0 };
  if (!isStream) {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ ...head, choices: [{ index: 0, message, finish_reason }], usage }));
    return;
  }
  const frame = (choice: object, more?: object): string =>
    `data: ${JSON.stringify({ ...head, choices: [{ index: 0, ...choice }], ...more })}\n\n`;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (isLast && hangs) response.write(frame({ delta: message }));
  else response.end(`${frame({ delta: message })}${frame({ delta: {}, finish_reason }, { usage })}data: [DONE]\n\n`);
}

export async function startWorld(): Promise<World> {
  const jobs: Playing[] = [];
  let toolCalls = 0;

  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const body = await text(request);
    if (request.url === '/refunds') {
      toolCalls += 1;
      return response.writeHead(200, { 'content-type': 'application/json' }).end('{"ok":true}');
    }
    const id = Number.parseInt(body.slice(body.lastIndexOf('job=') + 'job='.length), 10);
    const job = jobs[id] as Playing;
    const isLast = job.turns.push(performance.now()) > job.steps;
    await job.gate?.();
    if (isLast) response.on('close', () => job.close(performance.now()));
    reply(response, body.includes('"stream":true'), `${id}-${job.turns.length}`, isLast, job.hangs);
    return isLast && job.answer();
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    newJob(script) {
      const job = { ...script, turns: [] } as unknown as Playing;
      const answered = new Promise<void>((resolve) => Object.assign(job, { answer: resolve }));
      const closed = new Promise<number>((resolve) => Object.assign(job, { close: resolve }));
      return { request: `Refund the orders. job=${jobs.push(job) - 1}`, turns: job.turns, answered, closed };
    },
    toolCalls: () => toolCalls,
    close: () => server.close().closeAllConnections(),
  };
}
