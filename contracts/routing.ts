// How an agent's model calls are routed: what may serve in place of a model, and which models may be tried.
import Type, { type Static } from 'typebox';
import { Cost } from './connectors/tool-settings.ts';
import { Generation } from './models.ts';
import { Duration, Id, Name, Strict } from './shapes.ts';

export const routingLimits = {
  triesPerModel: 4,
  /** After a failure that names no wait. It doubles with each try. */
  firstBackoffMs: 500,
  /** A model that asks for a longer wait is given up on. */
  maxWaitMs: 5 * 60_000,
  /** A longer request is never matched against shortcuts. */
  shortcutCharacters: 2000,
} as const;

export const Shortcut = Strict({
  /** A whole request, in which each `{name}` stands for one word, and becomes that input of the workflow. */
  request: Type.String({ minLength: 1, maxLength: 500 }),
  workflow: Name,
});
export type Shortcut = Static<typeof Shortcut>;

export const Routing = Strict({
  /** Its requests go only to models that are `local`. */
  localOnly: Type.Optional(Type.Boolean()),
  /** Requests that a workflow serves, with no model. */
  shortcuts: Type.Optional(Type.Array(Shortcut, { maxItems: 100 })),
  /** For how long a model's answer serves again, when the same owner's run asks exactly the same. */
  reuse: Type.Optional(Duration),
});
export type Routing = Static<typeof Routing>;

export const RecordedAnswer = Strict({ effectId: Id, generation: Generation, cost: Cost });
export type RecordedAnswer = Static<typeof RecordedAnswer>;
