// The messages that a model is sent, and their size. Adding one costs the same however many there are.
import { estimateTokens, type Message, type ToolResultPart } from '#contracts/models';

/** Well within what one call's arguments may hold. Images are few tokens, but many bytes. */
const BYTES = 3 * 2 ** 20;

interface Sized {
  message: Message;
  tokens: number;
  bytes: number;
}

function sized(message: Message): Sized {
  return { message, tokens: estimateTokens(message), bytes: Buffer.byteLength(JSON.stringify(message)) };
}

export class Conversation {
  readonly #entries: Sized[] = [];
  #bytes = 0;
  tokens = 0;

  get messages(): Message[] {
    return this.#entries.map(({ message }) => message);
  }

  /** How full it is: above 1, it does not fit. */
  load(room: number): number {
    return Math.max(this.tokens / Math.max(room, 1), this.#bytes / BYTES);
  }

  /** Some models insist that roles alternate, so one user's message joins another. */
  add(message: Message): void {
    const { length } = this.#entries;
    const last = this.#entries.at(-1)?.message;
    if (last?.role !== 'user' || message.role !== 'user') this.#splice(length, 0, message);
    else this.#splice(length - 1, 1, { role: 'user', content: [...last.content, ...message.content] });
  }

  /** Trims results, oldest first, until `isEnough`. With `spareNewest`, not those that the model has yet to see. */
  trim(trim: (part: ToolResultPart) => ToolResultPart, isEnough: () => boolean, spareNewest: boolean): void {
    const { messages } = this;
    const end = spareNewest ? messages.findLastIndex(({ role }) => role === 'assistant') : messages.length;
    for (let at = 0; at < end && !isEnough(); at++) {
      const { role, content } = messages[at] as Message;
      if (role === 'tool') this.#splice(at, 1, { role, content: (content as ToolResultPart[]).map(trim) });
    }
  }

  /** Splits off all but the newest turns that fit. A turn begins with the model's message, so it has all its results. */
  split(tokens: number): { older: Message[]; keptTurns: number } {
    let [start, keptTurns, left] = [this.#entries.length, 0, tokens];
    for (let at = start - 1; at > 0; at--) {
      const entry = this.#entries[at] as Sized;
      left -= entry.tokens;
      if (left < 0) break;
      if (entry.message.role === 'assistant') [start, keptTurns] = [at, keptTurns + 1];
    }
    return { older: this.messages.slice(0, start), keptTurns };
  }

  replaceOldest(count: number, summary: Message): void {
    this.#splice(0, count, summary);
  }

  #splice(at: number, count: number, message: Message): void {
    const added = sized(message);
    this.tokens += added.tokens;
    this.#bytes += added.bytes;
    for (const { tokens, bytes } of this.#entries.splice(at, count, added)) {
      this.tokens -= tokens;
      this.#bytes -= bytes;
    }
  }
}
