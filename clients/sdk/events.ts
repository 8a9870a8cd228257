import { createParser } from 'eventsource-parser';
import type { LiveText } from '#contracts/cognition';
import type { EvidenceEvent } from '#contracts/events';
import { Deadline, pause, throwIfAborted } from './deadline.ts';
import { messageOf, Unanswered } from './errors.ts';
import type { Abortable } from './request.ts';
import { backOff, clientLimits } from './retry.ts';
import type { Sluice } from './sluice.ts';

type Projected<Event> = Event extends unknown
  ? Omit<Event, Hidden> & Partial<Pick<Event, Hidden & keyof Event>>
  : never;
/** An agent is not told who did what. */
type Hidden = 'actor' | 'approvers';
export type RunEvent = Projected<EvidenceEvent>;

export interface FollowOptions extends Abortable {
  /** The `seq` of the last event already seen. */
  after?: number;
  /** Told of a hosted run's text as its model writes it, in order with the events. Some may be missed. */
  onText?(text: LiveText): void;
}

async function* textOf(response: Response, deadline: Deadline): AsyncGenerator<string> {
  try {
    if (!response.body?.getReader) return yield await response.text();
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    while (true) {
      // Only the server's silence counts, and not the time that the consumer takes.
      deadline.restart(clientLimits.silenceMs);
      const { done, value } = await reader.read();
      deadline.restart();
      if (done) return;
      yield decoder.decode(value, { stream: true });
    }
  } catch (cause) {
    throw new Unanswered(`The event stream broke: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Each of a run's events once, in order, until it seals. Where `fetch` gives only whole responses, as in React Native,
 * a stream would show nothing until then. So each request is a long poll until a response proves to be streamed.
 */
export async function* followRun(
  sluice: Sluice,
  runId: string,
  { after, signal, onText }: FollowOptions = {},
): AsyncGenerator<RunEvent> {
  const params = { runId };
  const { patient } = sluice;
  const once = sluice.with({ retries: 0, timeoutMs: clientLimits.silenceMs });
  // Text that came between two polls would be missed.
  let poll: boolean = !onText || !('body' in Response.prototype);
  let sealed = false;

  for (let failures = 0; ; ) {
    const deadline = new Deadline(signal);
    const arrived: (RunEvent | (LiveText & { type: 'text' }))[] = [];
    const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data)) });
    const before = after;
    try {
      const query = { poll, text: onText && true };
      const input = { params, query, lastEventId: after?.toString(), signal: deadline.signal };
      const response: Response = await once.send('followRun', input);
      poll = !response.body?.getReader;
      for await (const text of textOf(response, deadline)) {
        failures = 0;
        parser.feed(text);
        for (const event of arrived.splice(0)) {
          throwIfAborted(signal);
          if (event.type === 'text') {
            onText?.(event);
            continue;
          }
          after = event.seq;
          sealed ||= event.type === 'run.sealed';
          yield event;
        }
      }
    } catch (error) {
      throwIfAborted(signal);
      if (await backOff(error, failures++, patient.options, signal)) continue;
      throw error;
    } finally {
      deadline.end();
    }
    if (sealed) return;
    if (after !== before) continue;
    // The seal may be among the events that the caller has seen. If it has only just come, one more request gets it.
    sealed = (await patient.call('getRun', { params, signal })).sealedAt !== undefined;
    if (!sealed) await pause(clientLimits.minPollMs, signal);
  }
}
