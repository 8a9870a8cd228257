// LoCoMo (Maharana et al., 2024; CC BY-NC 4.0): long conversations, with the turns that answer each question.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '#contracts/json';
import type { Recalled } from '#contracts/memory-envelope';
import { packageFile } from '#infra/package-file';
import type { Client } from '../clients/sdk/client.ts';

export interface Conversation {
  id: string;
  turns: { id: string; thread: string; at: string; text: string }[];
  questions: { question: string; evidence: string[] }[];
}

export async function readConversations(): Promise<Conversation[]> {
  return JSON.parse(await readFile(process.env.LOCOMO_FILE ?? packageFile('../shared/data/locomo-dev.json'), 'utf8'));
}

/** An agent's memory, through the gate. */
export class AgentMemory {
  readonly #agent: Client;

  constructor(agent: Client) {
    this.#agent = agent;
  }

  async remember(note: JsonObject): Promise<string> {
    return (await this.#use<{ id: string }>('memory.remember', note)).id;
  }

  search(query: string): Promise<Recalled> {
    return this.#use('memory.search', { query });
  }

  /** Until every memory has its vector. */
  async indexed(): Promise<void> {
    const deadline = Date.now() + 1_200_000;
    while ((await this.search('anything')).indexing) {
      if (Date.now() > deadline) throw new Error('The memories were not embedded in time.');
      await sleep(1000);
    }
  }

  async #use<Result>(tool: string, args: JsonObject): Promise<Result> {
    const effect = await this.#agent.call('proposeEffect', { body: { tool, args }, idempotencyKey: randomUUID() });
    if (effect.state !== 'SUCCEEDED') throw new Error(`${tool} is ${effect.state}: ${effect.error?.message}`);
    return effect.result as Result;
  }
}
