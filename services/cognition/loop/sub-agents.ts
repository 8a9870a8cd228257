// Handing work to a child run. The gate holds a child to all that holds its parent, so this can only narrow.
import Type from 'typebox';
import { type Agent, agentLimits, budgetOf } from '#contracts/agents';
import { Strict } from '#contracts/shapes';
import type { Delegation, Work } from '../work.ts';
import { type BuiltIn, builtIn } from './built-in.ts';
import { type Outcome, refusal } from './outcome.ts';

const request = Type.String({ minLength: 1, description: 'The whole job. It sees nothing of this conversation.' });
const DelegateArgs = Strict({ agent: Type.String(), request });
const SpecialistArgs = Strict({
  description: Type.Optional(Type.String({ maxLength: 200, description: 'What it is for, in a line.' })),
  instructions: Type.String({ description: 'Its role, and how it should work.' }),
  tools: Type.Array(Type.String(), {
    maxItems: agentLimits.toolsPerTurn,
    description: 'Those of yours that it needs.',
  }),
  request,
});

/** `toolNamed` gives the real name of one of the run's own tools. */
export function subAgentTools(work: Work, agent: Agent, toolNamed: (name: string) => string | undefined): BuiltIn[] {
  const delegates = new Map(Object.entries(work.task.delegates ?? {}));

  async function hand(key: string, to: Delegation['to'], request: string): Promise<Outcome> {
    const limits = budgetOf(agent, agent.share ?? agentLimits.defaultShare);
    const child = await work.delegate(key, { to, request, limits });
    if (child.state === 'DENIED') return { state: 'DENIED', text: `Denied, and not run. ${child.reason}` };
    const { state, runId, output = '', failure = '' } = child;
    if (state !== 'COMPLETED') {
      return { state: 'FAILED', text: `The run ${runId} is ${state}, and may have done part of the job. ${failure}` };
    }
    const answer = typeof output === 'string' ? output : JSON.stringify(output);
    return { state: 'SUCCEEDED', text: `The run ${runId} answered:\n${answer}` };
  }

  const listing = [...delegates].map(([name, description]) => `\n- ${name}: ${description}`).join('');
  const delegate = builtIn(
    'sluice-delegate',
    `Hands a job to another agent, and waits for its answer. The agents:${listing}`,
    DelegateArgs,
    ({ agent: name, request }, key) =>
      delegates.has(name) ? hand(key, { agent: name }, request) : refusal(`The agents that you may use:${listing}`),
  );

  const specialist = builtIn(
    'sluice-specialist',
    'Makes a new agent for one job, and waits for its answer.',
    SpecialistArgs,
    ({ description, instructions, tools: asked, request }, key) => {
      const lacking = asked.find((name) => !toolNamed(name));
      if (lacking !== undefined)
        return refusal(`${JSON.stringify(lacking)} is not one of the tools that you can give.`);
      const tools = asked.map(toolNamed) as string[];
      // It names its maker's restrictions itself, so that it keeps them if it is promoted.
      const { model, rules, limits, localOnly, maxTurns, maxTokens, maxCost } = agent;
      const kept = { rules, limits, localOnly, maxTurns, maxTokens, maxCost };
      return hand(key, { specialist: { description, model, instructions, tools, ...kept } }, request);
    },
  );

  return [...(delegates.size > 0 ? [delegate] : []), ...(agent.specialists ? [specialist] : [])];
}
