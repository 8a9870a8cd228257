// The seam between the desk and its screens.
import type { Change } from '#contracts/changes';
import type { Line } from '../cli/text/line.ts';
import type { Key } from './keys.ts';
import type { Link } from './link.ts';

export interface Size {
  width: number;
  height: number;
}

export interface View {
  /** No more than fit. */
  rows: Line[];
  /** How much is out of sight. */
  position?: string;
}

export interface Screen {
  title(): Line;
  /** The keys that work here now, most useful first. */
  hints(): string[];
  view(size: Size): View;
  /** Rows that stay below the view. A screen that has them takes typing, so letters are not the desk's. */
  dock?(width: number): Line[];
  press(key: Key): void;
  /** With no changes, anything may have changed. */
  refresh?(changes?: Change[]): void;
  close?(): void;
}

export interface Question {
  text: string;
  /** It is answered by typing "yes", which cannot be pasted. Any other answer drops it. */
  confirms?: boolean;
  answered(answer: string): void;
}

/** What a screen can ask of the desk. */
export interface Host {
  readonly link: Link;
  changed(): void;
  open(screen: Screen): void;
  ask(question: Question): void;
  /** Shown until the next key. */
  say(...lines: Line[]): void;
  /** Says what the work answers, or why it failed. */
  attempt(work: () => Promise<Line[]>): void;
}
