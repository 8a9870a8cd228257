// What a run says that it did, and how the evidence service judges that.
import Type, { type Static } from 'typebox';
import { AnyJson, AnyObject, Choice, Id, Strict } from './shapes.ts';

export const RunCheck = AnyObject;
export const RunChecks = Type.Array(RunCheck, { maxItems: 20 });
export type RunCheck = Static<typeof RunCheck>;

/** `cites` are the effects that it says succeeded. */
export const Claim = Strict({ output: AnyJson, cites: Type.Array(Id) });
export type Claim = Static<typeof Claim>;

export const Judgement = Strict({
  verdict: Choice(['confirmed', 'refuted', 'unchecked']),
  /** What was refuted, in words that an agent can act on. */
  faults: Type.Array(Type.String()),
});
export type Judgement = Static<typeof Judgement>;

export const checkCalls = {} as const;
export const checkEvents = [] as const;
