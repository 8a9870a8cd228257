import type { EffectError } from '#contracts/dispatch';
import { limits } from '#contracts/limits';

/** Why a call has no whole answer. Whether it happened depends on how far it got, which the thrower need not know. */
export class Fault extends Error {
  readonly code: EffectError['code'];
  readonly quotesUpstream: boolean;

  /** Words of the upstream's go in `quote`, never in `message`. */
  constructor(code: EffectError['code'], message: string, quote = '') {
    super(quote ? `${message} It said: ${quote}` : message);
    this.code = code;
    this.quotesUpstream = quote !== '';
  }
}

export function notSent(message: string): Fault {
  return new Fault('not_sent', message);
}

export function tooLarge(): Fault {
  return new Fault('result_too_large', `The result is over ${limits.resultBytes / 2 ** 20} MiB and was dropped.`);
}

/** Names only the error's code: its message can quote the upstream, as that of a bad certificate does. */
export function connectionFault(error: Error & { code?: unknown }): Fault {
  if (error instanceof Fault) return error;
  return new Fault('connection_lost', `The connection to the upstream failed (${error.code ?? error.name}).`);
}
