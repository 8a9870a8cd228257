import type { Change } from '#contracts/changes';
import { type Line, stateSpan, toned } from '../../cli/text/line.ts';
import type { Key } from '../keys.ts';
import { Field } from '../parts/field.ts';
import { Pager } from '../parts/pager.ts';
import type { Host, Screen, Size, View } from '../screen.ts';
import { Conversation } from './conversation.ts';
import { askToCancel, openApproval, pendingApprovalOf } from './run-actions.ts';

const SCROLLING = ['up', 'down', 'page-up', 'page-down'];

export class ChatScreen implements Screen {
  readonly #host: Host;
  readonly #agent: string;
  readonly #field = new Field();
  readonly #pager = new Pager({ follows: true });
  #conversation?: Conversation;
  #isSending = false;

  /** With no run, the first message opens one. */
  constructor(host: Host, agent: string, runId?: string) {
    this.#host = host;
    this.#agent = agent;
    if (runId) this.#conversation = new Conversation(host, agent, runId);
  }

  title(): Line {
    const run = this.#conversation?.latest?.run;
    return run ? [`${this.#agent}: `, stateSpan(run.state)] : this.#agent;
  }

  hints(): string[] {
    const story = this.#conversation?.latest;
    return [
      ...(pendingApprovalOf(story) ? ['^O open approval'] : []),
      ...(story?.run.canCancel ? ['^X cancel'] : []),
      'Enter send',
    ];
  }

  view(size: Size): View {
    const opening = [[toned('quiet', `Tell ${this.#agent} what to do. Each call that it makes crosses the gate.`)]];
    return this.#pager.view(this.#conversation?.lines ?? opening, size);
  }

  dock(width: number): Line[] {
    const run = this.#conversation?.latest?.run;
    return this.#field.rows(width, run && (run.sealedAt ? 'Carry on' : 'Steer it at its next turn'));
  }

  press(key: Key): void {
    const story = this.#conversation?.latest;
    if (key.name === 'enter') this.#send();
    else if (key.name === 'ctrl-x' && story) askToCancel(this.#host, story.run);
    else if (key.name === 'ctrl-o') openApproval(this.#host, story);
    else if (SCROLLING.includes(key.name)) this.#pager.press(key);
    else this.#field.press(key);
  }

  refresh(changes?: Change[]): void {
    this.#conversation?.refresh(changes);
  }

  close(): void {
    this.#conversation?.close();
  }

  /** A message that the server did not take goes back in the field. */
  #send(): void {
    const { text } = this.#field;
    if (this.#isSending || !text.trim()) return;
    this.#isSending = true;
    this.#field.text = '';
    this.#pager.press({ name: 'end' });
    this.#host.attempt(async () => {
      try {
        await (this.#conversation?.send(text) ?? this.#begin(text));
        return [];
      } catch (error) {
        this.#field.text = text + this.#field.text;
        throw error;
      } finally {
        this.#isSending = false;
      }
    });
  }

  async #begin(request: string): Promise<void> {
    const { id } = await this.#host.link.call('openRun', { body: { agent: this.#agent, request } });
    this.#conversation = new Conversation(this.#host, this.#agent, id);
  }
}
