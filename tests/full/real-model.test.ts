// Both modes against a real model, served by llama.cpp. It is tiny, so it is shown one example, and the server holds its
// calls and plans to their schemas. Its words may differ between processors, so nothing here depends on them.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { program } from '../../scripts/programs.ts';
import { smallModel } from '../../scripts/small-model.ts';
import { openHosted } from '../cognition/support.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();
let server;
let baseUrl;

beforeAll(async () => {
  const template = join(import.meta.dirname, 'chat-with-tools.jinja');
  const flags = '--host 127.0.0.1 --port 0 --ctx-size 8192 --parallel 1 --threads 1 --no-webui'.split(' ');
  const args = ['--model', await smallModel(), '--chat-template-file', template, ...flags];
  server = spawn(program('llama-server'), args, { env: { MKL_NUM_THREADS: '1' }, stdio: ['ignore', 'ignore', 'pipe'] });
  const log = [];
  for await (const line of createInterface(server.stderr)) {
    log.push(line);
    baseUrl = /server is listening on (\S+)/.exec(line)?.[1].concat('/v1');
    if (baseUrl) break;
  }
  if (!baseUrl) throw new Error(`llama-server ended:\n${log.join('\n')}`);
  server.stderr.resume();
}, 300_000);
afterAll(() => server?.kill());

const id = { type: 'integer', minimum: 1000, maximum: 9999 };
const input = { type: 'object', properties: { id }, required: ['id'], additionalProperties: false };
const tools = { order: { method: 'GET', path: '/orders', access: 'read', description: 'Look up an order.', input } };

async function runWith(agent, options) {
  const main = { protocol: 'openai', baseUrl, model: 'smollm2', contextTokens: 8192, maxOutputTokens: 48, options };
  const tenant = await sluice.tenant({
    tools,
    rules: [{ allow: ['model.*', 'shop.order'] }],
    file: { models: { main }, agents: { helper: { model: 'main', temperature: 0, ...agent } } },
  });
  const run = await (await openHosted(tenant, { agent: 'helper', request: 'Look up order 1042.' })).sealed(80_000);

  const events = await tenant.events('effect.');
  const admitted = events.filter(({ type }) => type === 'effect.admitted');
  expect(admitted.filter(({ tool }) => tool !== 'model.generate' && tool !== 'shop.order')).toEqual([]);
  expect(tenant.upstream.calls.filter(({ path }) => path !== '/orders')).toEqual([]);
  const { usage } = (await tenant.effect(admitted[0].effectId)).result;
  expect(usage.input).toBeGreaterThan(100);
  expect(usage.output).toBeGreaterThan(0);
  expect(usage.estimated).toBeUndefined();
  return { run, upstream: tenant.upstream };
}

test('loop mode makes a real tool call through the gate', async () => {
  const example = '<tool_call>\n{"name": "shop_order", "arguments": {"id": 7001}}\n</tool_call>';
  const instructions = `To look up order 7001, write:\n${example}`;
  const { run, upstream } = await runWith(
    { instructions, maxTurns: 2, stop: { after: ['shop.order'] } },
    { tool_choice: 'required' },
  );
  expect(run).toMatchObject({ state: 'COMPLETED', output: { status: 200, body: upstream.calls[0].args } });
});

test('plan mode runs a plan that the model wrote', async () => {
  const example = '{"steps":[{"id":"order","tool":"shop.order","args":{"id":7001}}]}';
  const instructions = `The plan for "Look up order 7001." is:\n${example}`;
  const output = { type: 'object', properties: { id }, required: ['id'], additionalProperties: false };
  // Left alone, it follows its JSON with blank lines, up to its output cap.
  const { run, upstream } = await runWith({ mode: 'plan', instructions, output }, { stop: ['\n\n'] });
  expect(run).toMatchObject({ state: 'COMPLETED', output: { id: expect.any(Number) } });
  expect(upstream.calls.length).toBeGreaterThan(0);
});
