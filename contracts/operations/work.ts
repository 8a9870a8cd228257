import Type from 'typebox';
import { AnyJson, AnyObject, Id, Page, Strict } from '../shapes.ts';
import { type Operation, paging } from './operation.ts';

/** One of a run's events, with what it is about: a message, a journal entry, a call's arguments or its outcome. */
const TranscriptItem = Strict({ event: AnyObject, payload: Type.Optional(AnyJson) });

export const workOperations = {
  getTranscript: {
    summary: "Read a run's messages, journal, calls and outcomes, oldest first",
    method: 'GET',
    path: '/v1/agent-runs/:runId/transcript',
    action: 'run.read',
    params: Strict({ runId: Id }),
    query: Strict({
      ...paging,
      /** Adds the arguments of model calls, each of which repeats the conversation so far. For admins and auditors. */
      prompts: Type.Optional(Type.Boolean()),
    }),
    response: Page(TranscriptItem),
  },
} as const satisfies Record<string, Operation>;
