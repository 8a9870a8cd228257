// A conversation with an agent is a chain of runs, of which only the last can be open.
import type { Change } from '#contracts/changes';
import type { LiveText } from '#contracts/cognition';
import { type Line, toned } from '../../cli/text/line.ts';
import { Reading } from '../parts/reading.ts';
import type { Host } from '../screen.ts';
import { isNewsOf, readStory, type Story, speech, storyLines } from './story.ts';

const EARLIER_RUNS = 20;

type Told = Story & { lines: Line[] };

export class Conversation {
  readonly #host: Host;
  readonly #agent: string;
  readonly #reading: Reading<Told[]>;
  /** The last run that is known of. */
  #runId: string;
  #following?: { runId: string; stop(): void };
  /** What the model is writing, as far as it has come. `heard` is the offset at which it should go on. */
  #draft?: { runId: string; effectId: string; text: string; heard: number };
  #isClosed = false;

  constructor(host: Host, agent: string, runId: string) {
    this.#host = host;
    this.#agent = agent;
    this.#runId = runId;
    this.#reading = new Reading(host, () => this.#read());
    this.#follow(runId);
  }

  get latest(): Story | undefined {
    return this.#reading.value?.at(-1);
  }

  get lines(): Line[] {
    const told = this.#reading.value ?? [];
    const earlier = told[0]?.run.continues;
    return [
      ...(earlier ? [[toned('quiet', `· It began earlier. See: sluice transcript ${earlier}`)]] : []),
      ...told.flatMap(({ lines }) => lines),
      ...this.#draftLines(),
      ...this.#reading.state,
    ];
  }

  /** The server steers an open run with it, and continues a sealed one. */
  async send(text: string): Promise<void> {
    const { id } = await this.#host.link.call('addMessage', { params: { runId: this.#runId }, body: { text } });
    this.#follow(id);
    this.#reading.refresh();
  }

  refresh(changes?: Change[]): void {
    if (isNewsOf(this.#runId, changes)) this.#reading.refresh();
  }

  close(): void {
    this.#isClosed = true;
    this.#following?.stop();
  }

  /** A draft gives way once the timeline has that turn, or has ended without it. */
  #draftLines(): Line[] {
    const draft = this.#draft;
    const entries = this.#reading.value?.find(({ run }) => run.id === draft?.runId)?.entries ?? [];
    const call = entries.findIndex((entry) => entry.kind === 'call' && entry.effectId === draft?.effectId);
    const isPast = entries.slice(call).some(({ kind }) => kind === 'said' || kind === 'sealed');
    return !draft || call < 0 || isPast ? [] : speech(this.#agent, 'accent', draft.text);
  }

  #follow(runId: string): void {
    if (this.#isClosed || this.#following?.runId === runId) return;
    this.#following?.stop();
    this.#runId = runId;
    const onText = ({ effectId, at, text }: LiveText): void => {
      const draft = this.#draft?.effectId === effectId ? this.#draft : { text: '', heard: 0 };
      this.#draft = {
        runId,
        effectId,
        text: `${draft.text}${at > draft.heard ? '[…]' : ''}${text}`,
        heard: at + text.length,
      };
      this.#host.changed();
    };
    this.#following = { runId, stop: this.#host.link.live.followRun(runId, { onText, onEvent: () => {} }) };
  }

  async #tell(runId: string): Promise<Told> {
    const known = this.#reading.value?.find(({ run }) => run.id === runId);
    if (known?.run.continuedBy) return known;
    const story = await readStory(this.#host.link, runId);
    return { ...story, lines: storyLines(story, { isBrief: true }) };
  }

  async #read(): Promise<Told[]> {
    const from = this.#runId;
    let last = await this.#tell(from);
    while (last.run.continuedBy) last = await this.#tell(last.run.continuedBy);
    if (this.#runId === from) this.#follow(last.run.id);
    // News of a run that was not yet known of has gone by.
    if (last.run.id !== from) this.#reading.refresh();
    const told = [last];
    for (let id = last.run.continues; id && told.length <= EARLIER_RUNS; id = told[0]?.run.continues) {
      told.unshift(await this.#tell(id));
    }
    return told;
  }
}
