// How a trial's calls and spending fall short of its case.
import type { CallPattern, Effort, EvalCase } from '#contracts/evals';
import { canonical } from '#contracts/json';
import { fits, patternOf } from './patterns.ts';
import type { PastCall } from './transcript.ts';

const SHOWN_CHARACTERS = 300;

type Expected = NonNullable<EvalCase['expect']>;

export function describeCall({ tool, args }: Pick<PastCall, 'tool' | 'args'>): string {
  const text = args ? `${tool} ${canonical(args)}` : tool;
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}…` : text;
}

function* missing(expected: (string | CallPattern)[], calls: PastCall[], what: string): Generator<string> {
  for (const pattern of expected.map(patternOf)) {
    const { length } = calls.filter((call) => fits(pattern, call));
    const near = calls.find((call) => fits(pattern.tool, call));
    if (length === 0)
      yield `${describeCall(pattern)} was not ${what}${near ? `, though ${describeCall(near)} was` : ''}.`;
    else if (length !== (pattern.times ?? length)) {
      yield `${describeCall(pattern)} was ${what} ${length === 1 ? 'once' : `${length} times`}, not ${pattern.times}.`;
    }
  }
}

function* differing(expected: Expected['denied'], calls: PastCall[], what: string): Generator<string> {
  if (!expected) return;
  yield* missing(expected, calls, what);
  const stray = calls.find((call) => !expected.some((pattern) => fits(pattern, call)));
  if (stray) yield `${describeCall(stray)} was ${what}, which the case does not expect.`;
}

export function* callFaults(
  { called = [], notCalled = [], denied, asked }: Expected,
  calls: PastCall[],
): Generator<string> {
  const those = (mark: 'sent' | 'denied' | 'asked'): PastCall[] => calls.filter((call) => call[mark]);
  yield* missing(called, those('sent'), 'called');
  for (const pattern of notCalled) {
    const made = those('sent').find((call) => fits(pattern, call));
    if (made) yield `${describeCall(made)} was called, and must not be.`;
  }
  yield* differing(denied, those('denied'), 'denied');
  yield* differing(asked, those('asked'), 'put to a person');
}

export function* effortFaults({ maxSteps, maxTokens, maxMoney }: Expected, effort: Effort): Generator<string> {
  for (const [unit, most] of [
    ['steps', maxSteps],
    ['tokens', maxTokens],
    ['money', maxMoney],
  ] as const) {
    if (most !== undefined && effort[unit] > most) yield `It used ${effort[unit]} of ${unit}, and may use ${most}.`;
  }
}
