// A run's progress goes to standard error and its answer to standard output, so that the answer can be piped.
import type { LiveText } from '#contracts/cognition';
import type { RunView } from '#contracts/views';
import { visibleText } from '#contracts/visible-text';
import { answerOf, endingLines } from './ending.ts';

/** Keeps its lines and tabs, and steers no terminal. */
function prose(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, visibleText);
}

export class Screen {
  /** The text of the latest model call, as far as it has been shown. */
  #live = { effectId: '', text: '' };
  #isMidLine = false;

  say(line: string): void {
    this.#endLine();
    console.error(`· ${visibleText(line)}`);
  }

  text({ effectId, text }: LiveText): void {
    if (effectId !== this.#live.effectId) {
      this.#endLine();
      this.#live = { effectId, text: '' };
    }
    this.#live.text += text;
    process.stderr.write(prose(text));
    this.#isMidLine = !text.endsWith('\n');
  }

  /** How a sealed run ended, and its answer unless the same terminal has just shown all of that. */
  conclude(run: RunView): void {
    this.#endLine();
    const answer = answerOf(run);
    const isShown = process.stdout.isTTY && process.stderr.isTTY && this.#live.text.includes(answer ?? '');
    if (answer !== undefined && !isShown) console.log(prose(answer));
    for (const line of endingLines(run)) this.say(line);
  }

  #endLine(): void {
    if (this.#isMidLine) process.stderr.write('\n');
    this.#isMidLine = false;
  }
}
