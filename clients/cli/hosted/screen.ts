// A run's progress goes to standard error and its answer to standard output, so that the answer can be piped.
import type { LiveText } from '#contracts/cognition';
import type { RunView } from '#contracts/views';
import { visibleText } from '#contracts/visible-text';

/** Keeps its lines and tabs, and steers no terminal. */
function prose(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, visibleText);
}

function costOf({ cost }: RunView): string[] {
  if (!cost) return [];
  const money = cost.money > 0 ? `, cost ${Number(cost.money.toPrecision(3))}` : '';
  return [`${cost.estimated ? 'about ' : ''}${cost.tokens} tokens${money}`];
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
    const { id, state, output, failure, stopReason, verdict, ruling, unheard } = run;
    this.#endLine();
    const answer = typeof output === 'string' ? output : JSON.stringify(output, null, 2);
    const isShown = process.stdout.isTTY && process.stderr.isTTY && this.#live.text.includes(answer ?? '');
    if (answer !== undefined && !isShown) console.log(prose(answer));

    const reasons = failure ? failure.split('\n') : state === 'FAILED' ? (ruling?.faults ?? []) : [];
    for (const reason of reasons) this.say(reason);
    if (unheard) this.say(`Messages that the agent did not get: ${unheard}.`);
    const why = state === 'FAILED' && stopReason !== 'failed' ? ` (${stopReason})` : '';
    this.say([`${id} ${state}${why}`, ...(verdict ? [`answer ${verdict}`] : []), ...costOf(run)].join(', '));
  }

  #endLine(): void {
    if (this.#isMidLine) process.stderr.write('\n');
    this.#isMidLine = false;
  }
}
