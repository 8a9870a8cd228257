// How an agent's model calls are routed.
import Type, { type Static } from 'typebox';
import { Strict } from './shapes.ts';

export const Routing = Strict({
  /** Its requests go only to models that are `local`. */
  localOnly: Type.Optional(Type.Boolean()),
});
export type Routing = Static<typeof Routing>;
