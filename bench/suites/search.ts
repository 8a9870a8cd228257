// How long `memory.search` takes through the gate, for one owner with 10,000 memories and one with 100,000.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { TenantFile } from '#contracts/tenant-file';
import type { Arena } from '../arena.ts';
import type { Sluice } from '../contenders/sluice.ts';
import { AgentMemory, type Conversation, readConversations } from '../locomo.ts';
import { type Finding, type Report, ratio, type Suite } from '../report.ts';
import { megabytesOf } from '../usage.ts';

const DIMENSIONS = 384;
const THREAD_TURNS = 20;
const FILE_LINES = 10_000;

/** Each is the start of one real turn and the end of another, so words are as common as they really are. */
function memoriesOf(turns: Conversation['turns'], count: number): string[] {
  const wordsAt = (nth: number): string[] => turns[nth % turns.length]?.text.split(' ') ?? [];
  return Array.from({ length: count }, (_, nth) => {
    const [start, end] = [wordsAt(nth), wordsAt(nth * 7 + Math.floor(nth / turns.length))];
    const text = [...start.slice(0, start.length / 2), ...end.slice(end.length / 2)].join(' ');
    return JSON.stringify({ text, at: turns[nth % turns.length]?.at, thread: `${Math.floor(nth / THREAD_TURNS)}` });
  });
}

/** The sum of a fixed random direction for each word. It costs almost nothing, so the time measured is Sluice's. */
function vectorOf(text: string): number[] {
  const vector: number[] = Array(DIMENSIONS).fill(0);
  for (const word of text.toLowerCase().match(/\w+/g) ?? ['none']) {
    let seed = [...word].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 7);
    for (let at = 0; at < DIMENSIONS; at++) {
      seed = Math.imul(seed, 1_664_525) + 1_013_904_223;
      (vector[at] as number) += seed >> 24;
    }
  }
  return vector;
}

async function fill(sluice: Sluice, lines: string[], more: Partial<TenantFile>): Promise<[AgentMemory, number]> {
  await sluice.addTenants(1, (tenant) => ({ tenant, covenant: { rules: [{ allow: 'memory.*' }] }, ...more }));
  const { client } = await sluice.openRun();
  const person = client.with(await client.call('issueToken', { body: { subject: 'reader', roles: ['member'] } }));
  const started = performance.now();
  for (let at = 0; at < lines.length; at += FILE_LINES) {
    await person.call('importMemories', { body: Buffer.from(lines.slice(at, at + FILE_LINES).join('\n')) });
  }
  const seconds = (performance.now() - started) / 1000;
  const { token } = await person.call('openRun', { body: { request: 'Recall.' } });
  return [new AgentMemory(client.with({ token })), seconds];
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function measure(arena: Arena, file: Partial<TenantFile>): Promise<Report> {
  const conversations = await readConversations();
  const turns = conversations.flatMap((conversation) => conversation.turns);
  const sluice = await arena.sluice();
  const [small] = await fill(sluice, memoriesOf(turns, 10_000), file);
  const [large, importSeconds] = await fill(sluice, memoriesOf(turns, 100_000), file);
  const firstMs = await timed(() => large.search('hello'));
  for (const memory of [small, large]) await memory.indexed();

  const [ofSmall, ofLarge]: [number[], number[]] = [[], []];
  for (const { question } of conversations.flatMap(({ questions }) => questions)) {
    ofSmall.push(await timed(() => small.search(question)));
    ofLarge.push(await timed(() => large.search(question)));
  }
  const at = (share: number, times: number[]): number =>
    times.toSorted((one, other) => one - other)[Math.floor(share * times.length)] as number;
  const findings: Finding[] = [
    { name: 'Median at 10,000', value: at(0.5, ofSmall), unit: ' ms' },
    { name: 'Median at 100,000', value: at(0.5, ofLarge), unit: ' ms' },
    { name: 'p95 at 10,000', value: at(0.95, ofSmall), unit: ' ms' },
    { name: 'p95 at 100,000', value: at(0.95, ofLarge), unit: ' ms', target: { atMost: 30 } },
    ratio('p95 at 100,000 against 10,000', at(0.95, ofLarge), at(0.95, ofSmall), { atMost: 2 }),
    { name: 'Importing 100,000', value: importSeconds, unit: ' s' },
    { name: 'The first search of 100,000, which loads their index', value: firstMs, unit: ' ms' },
    { name: 'Peak memory of the whole process', value: megabytesOf(sluice.pids[0] as number, 'VmHWM'), unit: ' MB' },
  ];
  return { measurements: {}, findings };
}

export const search: Suite = (arena) => measure(arena, {});

/** The same with pgvector, and an embedder on loopback that is called through the gate. */
export const vectors: Suite = async (arena) => {
  const embedder = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text) }));
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ data }));
  });
  await once(embedder.listen(0, '127.0.0.1'), 'listening');
  const baseUrl = `http://127.0.0.1:${(embedder.address() as AddressInfo).port}/v1`;
  const models = { words: { protocol: 'openai' as const, baseUrl, model: 'words' } };
  return measure(arena, { models, memory: { embedder: 'words' } }).finally(() =>
    embedder.close().closeAllConnections(),
  );
};
