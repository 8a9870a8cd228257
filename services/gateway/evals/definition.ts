// All of a tenant file that bears on how one agent or workflow behaves.
import type { Agent } from '#contracts/agents';
import type { RunCheck } from '#contracts/checks';
import type { Model } from '#contracts/connectors/model';
import type { Subject } from '#contracts/evals';
import { digestOf } from '#contracts/json';
import type { Workflow } from '#contracts/plan';
import type { TenantFile } from '#contracts/tenant-file';
import { withFallbacks } from '../checks/validity.ts';

export type Definitions = Pick<TenantFile, 'agents' | 'workflows' | 'skills' | 'models'>;

function pick<Value>(from: Record<string, Value> = {}, names: Iterable<string | undefined>): Record<string, Value> {
  const known = [...names].filter((name): name is string => name !== undefined && Object.hasOwn(from, name));
  return Object.fromEntries(known.map((name) => [name, from[name] as Value]));
}

export function isDefined(file: Definitions, { agent, workflow }: Subject): boolean {
  return Object.hasOwn((agent ? file.agents : file.workflows) ?? {}, agent ?? workflow ?? '');
}

/** It and all that it may hand work to. */
function teamOf(
  file: Definitions,
  subject: Subject,
): { agents: Record<string, Agent>; workflows: Record<string, Workflow> } {
  const [agents, workflows] = [new Set([subject.agent]), new Set([subject.workflow])];
  while (true) {
    const team = { agents: pick(file.agents, agents), workflows: pick(file.workflows, workflows) };
    const size = agents.size + workflows.size;
    const called: Subject[] = [
      ...Object.values(team.workflows).flatMap(({ steps }) => steps),
      ...Object.values(team.agents).flatMap(({ agents: names = [], shortcuts = [] }) => [
        ...names.map((agent) => ({ agent })),
        ...shortcuts,
      ]),
    ];
    for (const { agent, workflow } of called) {
      agents.add(agent);
      workflows.add(workflow);
    }
    if (agents.size + workflows.size === size) return team;
  }
}

/** The models that do its work, without their fallbacks. A step that names none uses the tenant's only one. */
export function workingModelsOf(file: Definitions, subject: Subject): string[] {
  const { agents, workflows } = teamOf(file, subject);
  const extractions = Object.values(workflows).flatMap(({ steps }) => steps.filter(({ extract }) => extract));
  return [
    ...Object.values(agents).map(({ model }) => model),
    ...extractions.flatMap(({ model }) => model ?? Object.keys(file.models ?? {})),
  ];
}

function judgesIn(checks: RunCheck[] = []): string[] {
  return checks.flatMap((check) => (check.kind === 'judge' ? check.model : []));
}

/** What decides the answers of each model that it may call. A key or a price does not. */
export function modelTraitsOf(file: Definitions, subject: Subject): Record<string, string> {
  const { agents, workflows } = teamOf(file, subject);
  const judges = [
    ...[...Object.values(agents), ...Object.values(workflows)].flatMap(({ checks }) => judgesIn(checks)),
    ...Object.values(workflows).flatMap(({ steps }) => steps.flatMap(({ check }) => judgesIn(check))),
  ];
  const names = [...withFallbacks(file, workingModelsOf(file, subject)), ...judges];
  return Object.fromEntries(Object.entries(pick(file.models, names)).map(([name, model]) => [name, traitsOf(model)]));
}

export function traitsOf({ apiKey: _key, price: _price, timeout: _timeout, ...traits }: Model): string {
  return digestOf(traits);
}

export function digestOfDefinition(file: Definitions, subject: Subject): string {
  const team = teamOf(file, subject);
  const skills = pick(
    file.skills,
    Object.values(team.agents).flatMap((agent) => agent.skills ?? []),
  );
  const { agent, workflow } = subject;
  return digestOf({ agent, workflow, ...team, skills, models: modelTraitsOf(file, subject) });
}
