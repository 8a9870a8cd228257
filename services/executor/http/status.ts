import type { EffectError, SettledState } from '#contracts/dispatch';

/** What an HTTP status says about a write. */
export function verdictOn(status: number): { state: SettledState; error?: EffectError } {
  if (status < 300) return { state: 'SUCCEEDED' };
  const answered = `The upstream answered ${status}`;
  // Servers redirect instead of acting (to a sign-in page) and after acting (to a receipt), with any of these codes.
  if (status < 400) {
    return { state: 'UNKNOWN', error: { code: 'upstream_error', message: `${answered}. Redirects are not followed.` } };
  }
  if (status < 500) return { state: 'FAILED', error: { code: 'upstream_refused', message: `${answered}.` } };
  return { state: 'UNKNOWN', error: { code: 'upstream_error', message: `${answered}.` } };
}
