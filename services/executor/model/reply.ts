// Gathers a model's stream into its reply.
import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from '@ai-sdk/provider';
import type { JsonObject } from '#contracts/json';
import type { Generation, Part } from '#contracts/models';
import { Fault } from '../fault.ts';
import { Refusal } from './refusal.ts';

type Written = Extract<Part, { type: 'text' | 'reasoning' | 'tool-call' }>;
type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>;

const FINISHES: Record<string, Generation['finish']> = {
  stop: 'stop',
  'tool-calls': 'tool-calls',
  length: 'length',
  'content-filter': 'filtered',
};

export class Reply {
  readonly parts: Written[] = [];
  /** Set once the provider has said that the reply is whole. */
  ending?: Finish;

  readonly #open = new Map<string, Written>();
  readonly #issuer: string;
  /** Tools' names, by the names that the provider was given. */
  readonly #names: Map<string, string>;

  constructor(issuer: string, names: Map<string, string>) {
    this.#issuer = issuer;
    this.#names = names;
  }

  get finish(): Generation['finish'] {
    const finish = FINISHES[this.ending?.finishReason.unified ?? ''] ?? 'other';
    return finish === 'stop' && this.parts.some(({ type }) => type === 'tool-call') ? 'tool-calls' : finish;
  }

  /** Throws if the provider reports an error. */
  take(event: LanguageModelV3StreamPart): void {
    switch (event.type) {
      case 'text-start':
        this.#begin(`text ${event.id}`, { type: 'text', text: '' }, event.providerMetadata);
        break;
      case 'reasoning-start':
        this.#begin(`reasoning ${event.id}`, { type: 'reasoning', text: '' }, event.providerMetadata ?? {});
        break;
      case 'tool-input-start':
        this.#begin(`tool ${event.id}`, this.#callOf(event.id, event.toolName), event.providerMetadata);
        break;
      case 'text-delta':
      case 'reasoning-delta':
      case 'tool-input-delta':
        this.#extend(`${event.type.split('-')[0]} ${event.id}`, event.delta, event.providerMetadata);
        break;
      case 'text-end':
      case 'reasoning-end':
        this.#extend(`${event.type.split('-')[0]} ${event.id}`, '', event.providerMetadata);
        break;
      case 'tool-call': {
        const key = `tool ${event.toolCallId}`;
        if (!this.#open.has(key)) this.#begin(key, this.#callOf(event.toolCallId, event.toolName));
        this.#extend(key, '', event.providerMetadata);
        Object.assign(this.#open.get(key) as Written, { input: event.input });
        this.#open.delete(key);
        break;
      }
      case 'finish':
        if (event.finishReason.raw !== undefined) this.ending = event;
        break;
      case 'error':
        if (!(event.error instanceof Error)) throw Refusal.inStream(event.error);
        throw new Fault('upstream_error', "The provider's answer was cut off, or is not in the model's protocol.");
    }
  }

  #callOf(id: string, name: string): Written {
    return { type: 'tool-call', id, name: this.#names.get(name) ?? name, input: '' };
  }

  #begin(key: string, part: Written, data?: SharedV3ProviderMetadata): void {
    this.parts.push(part);
    this.#open.set(key, part);
    this.#extend(key, '', data);
  }

  #extend(key: string, delta: string, data?: SharedV3ProviderMetadata): void {
    const part = this.#open.get(key);
    if (!part) return;
    if (part.type === 'tool-call') part.input += delta;
    else part.text += delta;
    if (data) part.opaque = { issuer: this.#issuer, data: data as JsonObject };
  }
}
