// The tabs, the screens open in each, and whose key a key is.
import { type Line, toned } from '../cli/text/line.ts';
import { frameOf, isTooSmall } from './frame.ts';
import type { Key } from './keys.ts';
import type { Link } from './link.ts';
import { Field } from './parts/field.ts';
import type { Host, Question, Screen, Size } from './screen.ts';
import { helpScreen } from './screens/help.ts';
import { agentList, approvalList, runList } from './screens/lists.ts';

const DRAW_MS = 15;
const CLOCK_MS = 1000;

export class Desk implements Host {
  readonly link: Link;
  readonly quit: () => void;
  frame: Line[] = [];
  readonly #size: () => Size;
  readonly #tabs: { label(): string; screens: Screen[] }[];
  readonly #clock = setInterval(() => this.changed(), CLOCK_MS);
  #tab = 0;
  #asking?: Question & { field: Field };
  #notice: Line[] = [];
  #drawing?: NodeJS.Timeout;
  #onFrame = (): void => {};

  constructor(link: Link, size: () => Size, quit: () => void) {
    this.link = link;
    this.#size = size;
    this.quit = quit;
    const approvals = approvalList(this);
    this.#tabs = [
      { label: () => 'Runs', screens: [runList(this)] },
      { label: () => `Approvals${approvals.count ? ` (${approvals.count})` : ''}`, screens: [approvals] },
      { label: () => 'Chat', screens: [agentList(this)] },
    ];
    link.onNews = (changes) => {
      if (link.refusal) return quit();
      for (const screen of this.#everyScreen) screen.refresh?.(changes);
      this.changed();
    };
    this.draw();
  }

  get #everyScreen(): Screen[] {
    return this.#tabs.flatMap(({ screens }) => screens);
  }

  get #stack(): Screen[] {
    return this.#tabs[this.#tab]?.screens as Screen[];
  }

  get #screen(): Screen {
    return this.#stack.at(-1) as Screen;
  }

  subscribe = (onFrame: () => void): (() => void) => {
    this.#onFrame = onFrame;
    return () => {};
  };

  changed(): void {
    this.#drawing ??= setTimeout(() => this.draw(), DRAW_MS);
  }

  draw(): void {
    clearTimeout(this.#drawing);
    this.#drawing = undefined;
    const tabs = this.#tabs.map(({ label }, index) => ({ label: label(), isOpen: index === this.#tab }));
    const parts = { link: this.link, tabs, screen: this.#screen, notice: this.#notice, asking: this.#asking };
    this.frame = frameOf({ ...parts, isNested: this.#stack.length > 1 }, this.#size());
    this.#onFrame();
  }

  open(screen: Screen): void {
    this.#stack.push(screen);
  }

  ask(question: Question): void {
    this.#asking = { ...question, field: new Field() };
  }

  say(...lines: Line[]): void {
    this.#notice = lines;
    this.changed();
  }

  attempt(work: () => Promise<Line[]>): void {
    this.say([toned('quiet', 'Sending…')]);
    work().then(
      (lines) => this.say(...lines),
      ({ message }: Error) => this.say([toned('bad', message)]),
    );
  }

  press(key: Key): void {
    const { name } = key;
    const isTyping = this.#screen.dock !== undefined && key.text !== undefined;
    this.say();
    if (name === 'ctrl-c') this.quit();
    else if (isTooSmall(this.#size())) return;
    else if (this.#asking) this.#answer(key, this.#asking);
    else if (isTyping) this.#screen.press(key);
    else if (name === 'q') this.quit();
    else if (name === '?' || name === 'ctrl-g') this.open(helpScreen());
    else if (name === 'ctrl-r') this.#screen.refresh?.();
    else if (name === 'escape' && this.#stack.length > 1) this.#stack.pop()?.close?.();
    else if (name.endsWith('tab'))
      this.#tab = (this.#tab + (name === 'tab' ? 1 : this.#tabs.length - 1)) % this.#tabs.length;
    else if (this.#tabs[Number(name) - 1]) this.#tab = Number(name) - 1;
    else this.#screen.press(key);
  }

  #answer(key: Key, { field, confirms, answered }: Question & { field: Field }): void {
    if (key.name !== 'enter' && key.name !== 'escape') {
      if (!(confirms && key.name === 'paste')) field.press(key);
      return;
    }
    this.#asking = undefined;
    if (key.name === 'escape' || (confirms && field.text.trim().toLowerCase() !== 'yes')) this.say('Nothing was sent.');
    else answered(field.text.trim());
  }

  close(): void {
    clearInterval(this.#clock);
    this.link.onNews = () => {};
    for (const screen of this.#everyScreen) screen.close?.();
    this.link.close();
  }
}
