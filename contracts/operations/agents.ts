import Type, { type Static } from 'typebox';
import { Agent } from '../agents.ts';
import { AnyObject, Choice, Count, Id, Name, Page, Strict } from '../shapes.ts';
import type { Operation } from './operation.ts';

/** What someone needs in order to start it. Its instructions and its rules are the tenant file's to show. */
export const AgentView = Strict({
  name: Name,
  kind: Choice(['agent', 'workflow']),
  description: Type.Optional(Type.String()),
  mode: Agent.properties.mode,
  /** The schemas of a workflow's input, and of an agent's answer. */
  input: Type.Optional(AnyObject),
  output: Type.Optional(AnyObject),
});
export type AgentView = Static<typeof AgentView>;

export const agentOperations = {
  listAgents: {
    summary: "List the tenant's agents and workflows",
    method: 'GET',
    path: '/v1/agents',
    action: 'agent.read',
    response: Page(AgentView),
  },
  promoteSpecialist: {
    summary: "Add a run's specialist to the tenant's agents, as a new version of its file",
    method: 'POST',
    path: '/v1/agents',
    action: 'tenant.apply',
    body: Strict({
      /** The specialist's own run. */
      runId: Id,
      name: Name,
      /** Only shows what would be added. */
      dryRun: Type.Optional(Type.Boolean()),
    }),
    response: Strict({ name: Name, agent: Agent, version: Count }),
  },
} as const satisfies Record<string, Operation>;
