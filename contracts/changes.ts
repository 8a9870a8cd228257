// The feed of a tenant's changes. It says what to read again, and holds nobody's text.
import Type, { type Static } from 'typebox';
import { Id, Strict, Tagged, ToolName } from './shapes.ts';
import { ApprovalState, EffectState, RunState } from './views.ts';

/** `state` is the one that the thing had when the feed read it, so a brief one may never be shown. */
export const Change = Tagged('kind', [
  /** Any event of the run, such as a denial or a message, counts. */
  Strict({ kind: Type.Literal('run'), id: Id, state: RunState, parentId: Type.Optional(Id) }),
  Strict({ kind: Type.Literal('effect'), id: Id, runId: Id, tool: ToolName, state: EffectState }),
  Strict({ kind: Type.Literal('approval'), id: Id, runId: Id, state: ApprovalState }),
  /** The type of an event that is no run's, such as `tenant.applied` or `stop.added`. */
  Strict({ kind: Type.Literal('tenant'), event: Type.String() }),
]);
export type Change = Static<typeof Change>;

export const FeedMessage = Tagged('type', [
  /** The feed starts from here, so read again whatever is on show. */
  Strict({ type: Type.Literal('reset') }),
  /** With no changes, it only moves the cursor. */
  Strict({ type: Type.Literal('changes'), changes: Type.Array(Change) }),
]);
export type FeedMessage = Static<typeof FeedMessage>;
