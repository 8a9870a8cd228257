// A line of text, with its tones kept apart from its words, so that nobody's words can pass for a tone.
import { visibleText } from '#contracts/visible-text';

const SGR = { strong: 1, quiet: 2, bad: 31, good: 32, waiting: 33, accent: 36 } as const;

export type Tone = keyof typeof SGR;
export interface Span {
  text: string;
  tone?: Tone;
}
export type Line = string | (string | Span)[];

const STATE_TONES: [RegExp, Tone][] = [
  [/^(COMPLETED|SUCCEEDED|APPROVED|DONE|ok)$/, 'good'],
  [/^(AWAITING_APPROVAL|PENDING|UNKNOWN|CANCELLING|FAILING|warning)$/, 'waiting'],
  [/^(FAILED|DENIED|REJECTED|FAIL|FAULT)$/, 'bad'],
  [/^(RUNNING|ADMITTED|FINISHING)$/, 'accent'],
];

export function toned(tone: Tone | undefined, text: string): Span {
  return { text, tone };
}

export function stateSpan(state: string): Span {
  return toned(STATE_TONES.find(([states]) => states.test(state))?.[1], state);
}

/** With every character that could steer a terminal spelt out. */
export function spansOf(line: Line): Span[] {
  return [line].flat().map((part) => {
    const { text, tone } = typeof part === 'string' ? toned(undefined, part) : part;
    return toned(tone, visibleText(text));
  });
}

export function plain(line: Line): string {
  return spansOf(line).reduce((whole, { text }) => whole + text, '');
}

/** What to send to this stream. Only a terminal is sent tones, and not under NO_COLOR. */
export function painted(line: Line, { isTTY }: { isTTY?: boolean }): string {
  if (!isTTY || process.env.NO_COLOR || process.env.TERM === 'dumb') return plain(line);
  return spansOf(line)
    .map(({ text, tone }) => (tone && text ? `\x1b[${SGR[tone]}m${text}\x1b[${SGR[tone] < 30 ? 22 : 39}m` : text))
    .join('');
}
