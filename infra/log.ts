import pino, { type Logger } from 'pino';

import { traceId } from './telemetry/spans.ts';

export type { Logger };

/** Structured logs on standard error. They carry ids and codes, never secrets or payloads. */
export function createLogger(level: string = process.env.SLUICE_LOG ?? 'warn'): Logger {
  // A database error's other fields can quote the row at fault.
  const err = (error: Error & { code?: unknown }): object => ({
    message: error.message,
    code: error.code,
    stack: error.stack,
  });
  return pino({ level, base: undefined, serializers: { err }, mixin: () => ({ traceId: traceId() }) }, process.stderr);
}
