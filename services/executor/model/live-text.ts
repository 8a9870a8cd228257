import type { Call } from '../kind.ts';

const PAUSE_MS = 25;

/** Passes a reply's text on as it is written: at once after a lull, and otherwise gathered for a moment. */
export class LiveText {
  readonly #call: Call;
  #unsent = '';
  #at = 0;
  #pause?: NodeJS.Timeout;

  constructor(call: Call) {
    this.#call = call;
  }

  write(delta: string): void {
    this.#unsent += delta;
    if (!this.#pause) this.#flush();
  }

  /** Sends what is left. */
  end(): void {
    clearTimeout(this.#pause);
    this.#send(this.#unsent.length);
  }

  #flush(): void {
    const length = this.#call.scrubber.settledLength(this.#unsent);
    this.#pause = length > 0 ? setTimeout(() => this.#flush(), PAUSE_MS) : undefined;
    this.#send(length);
  }

  #send(length: number): void {
    if (length === 0) return;
    const text = this.#call.scrubber.text(this.#unsent.slice(0, length)).toWellFormed();
    this.#unsent = this.#unsent.slice(length);
    this.#call.say(text, this.#at);
    this.#at += text.length;
  }
}
