// An outcome as the payload of its event. The result is spliced in and cut out as text, so its numbers stay exact.
import type { EffectError, Outcome } from '#contracts/dispatch';

export type Answer = Pick<Outcome, 'result' | 'error'> & { erased?: true };

const ERROR = '{"error":';
const RESULT = ',"result":';

export function encodeAnswer({ result, error }: Answer): string {
  return `${ERROR}${JSON.stringify(error ?? null)}${result === undefined ? '' : RESULT + result}}`;
}

export function decodeAnswer(text: string): Answer {
  // The error's own quotes are escaped, so the first match is the real one.
  const at = text.indexOf(RESULT);
  const error: EffectError | null = JSON.parse(text.slice(ERROR.length, at));
  return { error: error ?? undefined, result: at < 0 ? undefined : text.slice(at + RESULT.length, -1) };
}
