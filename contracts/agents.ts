// The agents and skills of a tenant file. A definition can narrow what its runs may do, and never widen it.
import Type, { type Static } from 'typebox';
import { RunChecks } from './checks.ts';
import { Capability } from './covenant.ts';
import { Routing } from './routing.ts';
import { Choice, Name, Strict } from './shapes.ts';

export const Agent = Strict({
  description: Type.Optional(Type.String()),
  model: Name,
  mode: Type.Optional(Choice(['loop', 'plan'])),
  instructions: Type.Optional(Type.String()),
  ...Capability.properties,
  ...Routing.properties,
  checks: Type.Optional(RunChecks),
});
export type Agent = Static<typeof Agent>;

export const Skill = Strict({ description: Type.String(), body: Type.String() });
export type Skill = Static<typeof Skill>;

export const agentEvents = [] as const;
