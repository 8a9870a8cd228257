// Gathers a model's stream into its reply.
import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from '@ai-sdk/provider';
import type { Generation, Part } from '#contracts/models';
import { opaqueIn } from './opaque.ts';
import { failureOf } from './refusal.ts';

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
    const { type } = event;
    if (type === 'error') throw failureOf(event.error);
    if (type === 'finish') {
      if (event.finishReason.raw !== undefined) this.ending = event;
      const { reasoning } = event.providerMetadata ?? {};
      if (reasoning)
        this.#attach(this.parts.find((part) => part.type === 'reasoning') ?? this.#words('reasoning', ''), {
          reasoning,
        });
    } else if (type === 'tool-call') {
      this.#attach(
        Object.assign(this.#call(event.toolCallId, event.toolName), { input: event.input }),
        event.providerMetadata,
      );
      this.#open.delete(`tool-call ${event.toolCallId}`);
    } else if (type === 'tool-input-start') {
      this.#call(event.id, event.toolName);
    } else if (type === 'tool-input-delta') {
      this.#call(event.id, '').input += event.delta;
    } else if ((type.startsWith('text-') || type.startsWith('reasoning-')) && 'id' in event) {
      const part = this.#words(type.startsWith('text-') ? 'text' : 'reasoning', `${event.id}`);
      if ('delta' in event) part.text += event.delta;
      if ('providerMetadata' in event) this.#attach(part, event.providerMetadata);
      if (type.endsWith('-end')) this.#open.delete(`${part.type} ${event.id}`);
    }
  }

  /** Reasoning always names its issuer, since it is given to no other model. */
  #words(type: 'text' | 'reasoning', id: string): Exclude<Written, { type: 'tool-call' }> {
    return this.#opened(
      id,
      type === 'text' ? { type, text: '' } : { type, text: '', opaque: { issuer: this.#issuer } },
    );
  }

  #call(id: string, name: string): Extract<Written, { type: 'tool-call' }> {
    return this.#opened(id, { type: 'tool-call', id, name: this.#names.get(name) ?? name, input: '' });
  }

  /** The part that is being written under this id, which is `empty` if there was none. */
  #opened<Kind extends Written>(id: string, empty: Kind): Kind {
    const key = `${empty.type} ${id}`;
    if (!this.#open.has(key)) {
      this.#open.set(key, empty);
      this.parts.push(empty);
    }
    return this.#open.get(key) as Kind;
  }

  #attach(part: Written, metadata?: SharedV3ProviderMetadata): void {
    const data = metadata && opaqueIn(metadata);
    if (data) part.opaque = { ...part.opaque, ...data, issuer: this.#issuer };
  }
}
