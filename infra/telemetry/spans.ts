// Tracing that costs one test of a flag while it is off. Spans carry names, ids and codes, never payloads or messages.
import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { Problem, problemCodes } from '#contracts/problems';

export { SpanKind };

const tracer = trace.getTracer('sluice');
let tracing = false;

export function enableTracing(): void {
  tracing = true;
}

export function isTracing(): boolean {
  return tracing;
}

export interface SpanOptions {
  kind: SpanKind;
  /** Otherwise it is traced only within a trace, which leaves out housekeeping. */
  startsTrace?: true;
  /** For work that came from another process: the W3C `traceparent` that came with it, if one did. */
  remoteParent?: { traceparent?: string };
}

/** A refusal is an answer. Only a fault marks the span as failed. */
function noteError(span: Span, error: unknown): void {
  const code = error instanceof Problem ? error.code : 'internal';
  span.setAttribute('error.type', code);
  if (problemCodes[code][0] >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
}

export function inSpan<Result>(
  name: string,
  { kind, remoteParent, startsTrace }: SpanOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!tracing) return work();
  const parent = remoteParent
    ? propagation.extract(ROOT_CONTEXT, { traceparent: remoteParent.traceparent })
    : context.active();
  if (!startsTrace && !trace.getSpan(parent)) return work();
  return tracer.startActiveSpan(name, { kind }, parent, async (span) => {
    try {
      return await work();
    } catch (error) {
      noteError(span, error);
      throw error;
    } finally {
      span.end();
    }
  });
}

/** A span for something that has already happened. Times are from `performance.now()`. */
export function recordSpan(name: string, startTime: number, endTime: number, attributes: Attributes): void {
  tracer.startSpan(name, { startTime, attributes }).end(endTime);
}

export function annotate(attributes: Attributes): void {
  if (tracing) trace.getActiveSpan()?.setAttributes(attributes);
}

/** What another process needs in order to continue the current trace. */
export function traceparent(): string | undefined {
  if (!tracing) return undefined;
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return carrier.traceparent;
}

export function traceId(): string | undefined {
  return tracing ? trace.getActiveSpan()?.spanContext().traceId : undefined;
}
