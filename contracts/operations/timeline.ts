import Type from 'typebox';
import { Count, Id, Page, Strict } from '../shapes.ts';
import { RunAbilities, TimelineEntry } from '../timeline.ts';
import { type Operation, paging } from './operation.ts';

const ofRun = Strict({ runId: Id });

export const timelineOperations = {
  getTimeline: {
    summary: "Read a run's timeline, newest first: each proposal and where it stopped, among all else that happened",
    method: 'GET',
    path: '/v1/agent-runs/:runId/timeline',
    action: 'run.read',
    params: ofRun,
    query: Strict({
      ...paging,
      /** Only the calls that were denied. */
      denied: Type.Optional(Type.Boolean()),
    }),
    response: Page(TimelineEntry),
  },
  getTimelineEntry: {
    summary: "Read one entry of a run's timeline, however large its content",
    method: 'GET',
    path: '/v1/agent-runs/:runId/timeline/:seq',
    action: 'run.read',
    params: Strict({ runId: Id, seq: Count }),
    response: TimelineEntry,
  },
  getRunAbilities: {
    summary: 'Say what the caller can do with a run as it stands',
    method: 'GET',
    path: '/v1/agent-runs/:runId/abilities',
    action: 'run.read',
    params: ofRun,
    response: RunAbilities,
  },
} as const satisfies Record<string, Operation>;
