import type { Call } from '../kind.ts';
import type { Placeholders } from './placeholders.ts';

const PAUSE_MS = 25;

/** Passes a reply's text on as it is written: at once after a lull, and otherwise gathered for a moment. */
export class LiveText {
  readonly #call: Call;
  readonly #placeholders: Placeholders;
  #unsent = '';
  #at = 0;
  #pause?: NodeJS.Timeout;

  constructor(call: Call, placeholders: Placeholders) {
    this.#call = call;
    this.#placeholders = placeholders;
  }

  write(delta: string): void {
    this.#unsent += delta;
    if (!this.#pause) this.#flush();
  }

  /** Sends what is left. A reply that broke off may end in half a secret, so its doubtful end is dropped. */
  end(isWhole: boolean): void {
    clearTimeout(this.#pause);
    this.#send(isWhole ? this.#unsent.length : this.#settledLength);
  }

  get #settledLength(): number {
    return this.#placeholders.settledLength(this.#unsent, this.#call.scrubber.settledLength(this.#unsent));
  }

  #flush(): void {
    const length = this.#settledLength;
    this.#pause = length > 0 ? setTimeout(() => this.#flush(), PAUSE_MS) : undefined;
    this.#send(length);
  }

  #send(length: number): void {
    if (length === 0) return;
    const text = this.#call.scrubber.text(this.#placeholders.restore(this.#unsent.slice(0, length))).toWellFormed();
    this.#unsent = this.#unsent.slice(length);
    this.#call.say(text, this.#at);
    this.#at += text.length;
  }
}
